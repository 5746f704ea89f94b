import { Tabs } from '@mantine/core'
import type { ReactNode } from 'react'
import { Navigate, useNavigate, useParams } from 'react-router'
import { Page } from '../ui/page.tsx'
import { Empty } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { Agents } from './agents.tsx'
import { DeadLetters } from './dead-letters.tsx'
import { Keys } from './keys.tsx'
import { Projects } from './projects.tsx'
import { Schedules } from './schedules.tsx'

const readers = ['execute', 'read'] as const
const tabs = [
  { path: 'agents', label: 'Agents', View: Agents, scopes: readers },
  { path: 'keys', label: 'Keys', View: Keys, scopes: ['admin'] },
  { path: 'projects', label: 'Projects', View: Projects, scopes: readers },
  { path: 'schedules', label: 'Schedules', View: Schedules, scopes: readers },
  { path: 'dead-letters', label: 'Dead letters', View: DeadLetters, scopes: readers },
] as const

export default function SettingsRoutes(): ReactNode {
  const { may } = useSession()
  const navigate = useNavigate()
  const { '*': path } = useParams()
  const tab = tabs.find((known) => known.path === path)
  if (!tab) return <Navigate to="/settings/agents" replace />
  return (
    <Page title="Settings">
      <Tabs value={tab.path} onChange={(chosen) => navigate(`/settings/${chosen}`)}>
        <Tabs.List>
          {tabs.map(({ path: value, label }) => (
            <Tabs.Tab key={value} value={value} px={{ base: 6, sm: 'md' }} fz={{ base: 'xs', sm: 'sm' }}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={tab.path} pt="md">
          {may(...tab.scopes) ? <tab.View /> : <Empty title={`This needs the ${tab.scopes.join(' or ')} scope`} />}
        </Tabs.Panel>
      </Tabs>
    </Page>
  )
}
