import { SimpleGrid, Stack, Tabs, Text } from '@mantine/core'
import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useParams } from 'react-router'
import { type Action, unwrap } from '../../client/index.ts'
import { Json } from '../ui/code.tsx'
import { useFilters } from '../ui/filters.tsx'
import { Facts, Page, Section } from '../ui/page.tsx'
import { Preconditions } from '../ui/preview.tsx'
import { Loaded } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { To } from '../ui/values.tsx'
import { Run } from './run.tsx'
import { Traits } from './traits.tsx'
import { Sql, Versions } from './versions.tsx'

function Contract({ action }: { action: Action }): ReactNode {
  const { version, state, approval, rollback, preconditions, input_schema, output_schema } = action
  return (
    <Stack>
      <Facts
        facts={{
          Version: version,
          State: state?.key,
          Approval: approval ? 'May be needed' : 'Never needed',
          Rollback: rollback ? 'Yes' : 'No',
        }}
      />
      <Section title="Preconditions">
        <Preconditions
          items={preconditions.map(({ name, message }) => ({
            name,
            passed: null,
            message: message && `If false: ${message}`,
          }))}
        />
      </Section>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Section title="Input">
          <Json value={input_schema} />
        </Section>
        <Section title="Output">
          {output_schema ? <Json value={output_schema} /> : <Text c="dimmed">It declares none.</Text>}
        </Section>
      </SimpleGrid>
    </Stack>
  )
}

function Views({ action }: { action: Action }): ReactNode {
  const mayRead = useSession().may('read')
  const [filters, setFilters] = useFilters('tab')
  const labels = [...(action.callable ? ['Run'] : []), 'Contract', ...(mayRead ? ['SQL', 'Versions'] : [])]
  const tab = labels.find((label) => label === filters.tab) ?? labels[0]
  return (
    <Tabs value={tab} onChange={(chosen) => setFilters({ tab: chosen })}>
      <Tabs.List mb="md">
        {labels.map((label) => (
          <Tabs.Tab key={label} value={label}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {action.callable && (
        <Tabs.Panel value="Run">
          <Run action={action} />
        </Tabs.Panel>
      )}
      <Tabs.Panel value="Contract">
        <Contract action={action} />
      </Tabs.Panel>
      <Tabs.Panel value="SQL">{tab === 'SQL' && <Sql action={action} />}</Tabs.Panel>
      <Tabs.Panel value="Versions">{tab === 'Versions' && <Versions action={action} />}</Tabs.Panel>
    </Tabs>
  )
}

export default function ActionDetail(): ReactNode {
  const { name = '' } = useParams()
  const { http } = useSession()
  const query = useQuery({
    queryKey: ['action', name],
    queryFn: async () => unwrap(await http.GET('/actions/{name}', { params: { path: { name } } })),
  })
  return (
    <Page
      title={name}
      about={query.data?.description}
      badge={query.data && <Traits action={query.data} />}
      back={{ to: '/actions', label: 'Actions' }}
      actions={
        <Text>
          <To to={`/executions?action=${encodeURIComponent(name)}`}>Its executions</To>
        </Text>
      }
    >
      <Loaded query={query}>{(action) => <Views key={name} action={action} />}</Loaded>
    </Page>
  )
}
