import type { ReactNode } from 'react'
import { Page } from '../ui/page.tsx'

export default function StatesRoutes(): ReactNode {
  return <Page title="States">Not built yet.</Page>
}
