import type { ReactNode } from 'react'
import { Page } from '../ui/page.tsx'

export default function TasksRoutes(): ReactNode {
  return <Page title="Tasks">Not built yet.</Page>
}
