import type { ReactNode } from 'react'
import { Page } from '../ui/page.tsx'

export default function ActionsRoutes(): ReactNode {
  return <Page title="Actions">Not built yet.</Page>
}
