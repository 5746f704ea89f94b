import type { ReactNode } from 'react'
import { Page } from '../ui/page.tsx'

export default function TracesRoutes(): ReactNode {
  return <Page title="Traces">Not built yet.</Page>
}
