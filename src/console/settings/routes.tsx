import type { ReactNode } from 'react'
import { Page } from '../ui/page.tsx'

export default function SettingsRoutes(): ReactNode {
  return <Page title="Settings">Not built yet.</Page>
}
