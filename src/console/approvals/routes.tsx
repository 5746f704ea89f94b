import type { ReactNode } from 'react'
import { Page } from '../ui/page.tsx'

export default function ApprovalsRoutes(): ReactNode {
  return <Page title="Approvals">Not built yet.</Page>
}
