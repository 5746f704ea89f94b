import { Badge, Group } from '@mantine/core'
import type { ReactNode } from 'react'
import { Summary } from '../executions/columns.tsx'
import { type Execution, useExecutions } from '../executions/queries.ts'
import { SteadyTable } from '../executions/steady-table.tsx'
import { Page } from '../ui/page.tsx'
import { Empty } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { type Column, Paged } from '../ui/table.tsx'
import { Time, To } from '../ui/values.tsx'

export default function ApprovalsRoutes(): ReactNode {
  const { me, may } = useSession()
  const pages = useExecutions({ status: 'awaiting_approval' })
  const columns: Column<Execution>[] = [
    { title: 'Request', cell: ({ execution_id, action }) => <To to={`/executions/${execution_id}`}>{action}</To> },
    {
      title: 'Asked by',
      cell: ({ caller_id }) => (
        <Group gap={6}>
          {caller_id}
          {caller_id === me.agent_id && <Badge color="gray">yours</Badge>}
        </Group>
      ),
    },
    { title: 'Input', minor: true, cell: (execution) => <Summary execution={execution} /> },
    { title: 'Asked', right: true, cell: ({ created_at }) => <Time at={created_at} /> },
    { title: 'Expires', minor: true, right: true, cell: ({ approval }) => <Time at={approval?.expires_at} /> },
  ]
  const empty = (
    <Empty title={may('read', 'approve') ? 'Nothing awaits approval' : 'None of your calls awaits approval'}>
      A call waits here when its action has an <code>approval</code> condition that is true.
    </Empty>
  )
  return (
    <Page
      title="Approvals"
      about="Calls that wait for a second person. Open one to see what it would change, and decide."
    >
      <Paged pages={pages} empty={empty}>
        {(items) => <SteadyTable label="Requests" columns={columns} items={items} />}
      </Paged>
    </Page>
  )
}
