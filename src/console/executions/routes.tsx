import type { ReactNode } from 'react'
import { Page } from '../ui/page.tsx'

export default function ExecutionsRoutes(): ReactNode {
  return <Page title="Executions">Not built yet.</Page>
}
