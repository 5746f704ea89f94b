import { Title } from '@mantine/core'
import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { unwrap } from '../../client/index.ts'
import { Facts, Section } from '../ui/page.tsx'
import { Empty, Loaded } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { DataTable } from '../ui/table.tsx'
import { Id, Status, Time, To } from '../ui/values.tsx'

/** The first page of a key that may not read the tenant's statistics. */
export function OwnWork(): ReactNode {
  const { me, may } = useSession()
  return (
    <>
      <Section title="This key">
        <Facts
          facts={{
            Agent: me.agent_id,
            Scopes: me.scopes.join(', '),
            'May call': may('execute') ? <To to="/actions">{me.actions?.join(', ') ?? 'Every action'}</To> : null,
            'May decide': may('approve') ? <To to="/approvals">Approvals</To> : null,
            Statistics: 'Need the read scope',
          }}
        />
      </Section>
      {may('execute') && <LatestCalls />}
    </>
  )
}

function LatestCalls(): ReactNode {
  const { http } = useSession()
  const latest = useQuery({
    queryKey: ['overview', 'latest'],
    queryFn: async ({ signal }) => unwrap(await http.GET('/executions', { params: { query: { limit: 10 } }, signal })),
  })
  return (
    <>
      <Title order={2} size="h5">
        Latest executions
      </Title>
      <Loaded query={latest}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty title="None yet">
              <To to="/actions">Run an action</To>, and it appears here.
            </Empty>
          ) : (
            <DataTable
              label="Latest executions"
              items={items}
              rowKey={({ execution_id }) => execution_id}
              columns={[
                { title: 'Execution', cell: ({ execution_id: id }) => <Id id={id} to={`/executions/${id}`} /> },
                { title: 'Action', cell: ({ action }) => action },
                { title: 'Status', cell: ({ status }) => <Status status={status} /> },
                { title: 'Accepted', minor: true, cell: ({ created_at }) => <Time at={created_at} /> },
              ]}
            />
          )
        }
      </Loaded>
    </>
  )
}
