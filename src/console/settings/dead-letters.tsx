import { Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { unwrap } from '../../client/index.ts'
import { ChangeButton } from '../ui/change.tsx'
import { Json } from '../ui/code.tsx'
import { Empty } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { PagedTable, usePages } from '../ui/table.tsx'
import { Id, Time } from '../ui/values.tsx'
import { Panel } from './parts.tsx'

export function DeadLetters(): ReactNode {
  const { http, may, me } = useSession()
  const pages = usePages(['settings', 'dead-letters'], async (cursor, signal) =>
    unwrap(await http.GET('/outbox', { params: { query: { status: 'dead', cursor } }, signal })),
  )
  return (
    <Panel about="Messages to other systems that Acta has given up delivering.">
      <PagedTable
        label="Dead letters"
        pages={pages}
        rowKey={({ message_id }) => message_id}
        empty={
          <Empty title="No dead letters">
            A message that its destination refuses, or that runs out of attempts, waits here to be sent again.
          </Empty>
        }
        columns={[
          { title: 'Destination', cell: ({ destination }) => destination },
          { title: 'Last error', cell: ({ history }) => history.at(-1)?.error?.message ?? '–' },
          { title: 'Attempts', minor: true, right: true, cell: ({ attempts }) => attempts },
          {
            title: 'Execution',
            minor: true,
            cell: ({ execution_id: id }) => (id ? <Id id={id} to={`/executions/${id}`} /> : '–'),
          },
          { title: 'Given up', minor: true, cell: ({ finished_at }) => <Time at={finished_at} /> },
          {
            title: 'Manage',
            right: true,
            cell: ({ message_id: id, destination, payload, caller_id, handled }) =>
              may(caller_id === me.agent_id ? 'execute' : 'admin') && (
                <ChangeButton
                  label="Send again"
                  confirm={
                    <>
                      <Text>This goes to {destination} again.</Text>
                      {handled?.on_failure && (
                        <Text c="red">
                          Its onFailure action was already called, and may have undone what this message asks for.
                        </Text>
                      )}
                      <Json value={payload} />
                    </>
                  }
                  done="It is on its way."
                  run={async () =>
                    unwrap(
                      await http.POST('/outbox/{id}/retry', {
                        params: { path: { id }, query: { force: handled?.on_failure ? 'true' : undefined } },
                      }),
                    )
                  }
                />
              ),
          },
        ]}
      />
    </Panel>
  )
}
