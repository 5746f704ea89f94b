import type { ReactNode } from 'react'
import { Page } from '../ui/page.tsx'

export default function MemoryRoutes(): ReactNode {
  return <Page title="Memory">Not built yet.</Page>
}
