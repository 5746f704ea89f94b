import type { ReactNode } from 'react'
import { Page } from '../ui/page.tsx'

export default function OverviewRoutes(): ReactNode {
  return <Page title="Overview">Not built yet.</Page>
}
