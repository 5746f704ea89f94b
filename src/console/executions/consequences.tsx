import { Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { type components, unwrap } from '../../client/index.ts'
import { Json } from '../ui/code.tsx'
import { Section } from '../ui/page.tsx'
import { useSession } from '../ui/session.ts'
import { type Column, PagedTable, usePages } from '../ui/table.tsx'
import { Status, Time } from '../ui/values.tsx'
import { executionColumns } from './columns.tsx'
import { pollMs, useExecutions } from './queries.ts'

const messageColumns: Column<components['schemas']['OutboxMessage']>[] = [
  { title: 'Destination', cell: ({ destination }) => destination },
  { title: 'Status', cell: ({ status }) => <Status status={status} /> },
  { title: 'Payload', minor: true, cell: ({ payload }) => (payload === null ? '–' : <Json value={payload} />) },
  { title: 'Last answer', cell: ({ history }) => history.at(-1)?.error?.message ?? history.at(-1)?.http_status ?? '–' },
  { title: 'Attempts', minor: true, right: true, cell: ({ attempts }) => attempts },
  { title: 'Finished', minor: true, right: true, cell: ({ finished_at }) => <Time at={finished_at} /> },
]

export function Messages({ id }: { id: string }): ReactNode {
  const { http } = useSession()
  const pages = usePages(
    ['outbox', { execution_id: id }],
    async (cursor, signal) =>
      unwrap(await http.GET('/outbox', { params: { query: { execution_id: id, cursor } }, signal })),
    { refetchInterval: pollMs },
  )
  return (
    <Section title="Messages">
      <PagedTable
        label="Messages"
        pages={pages}
        columns={messageColumns}
        rowKey={({ message_id }) => message_id}
        empty={<Text c="dimmed">It sent none.</Text>}
      />
    </Section>
  )
}

export function Caused({ id }: { id: string }): ReactNode {
  const pages = useExecutions({ parent_id: id })
  return (
    <Section title="Led to">
      <PagedTable
        label="Led to"
        pages={pages}
        columns={executionColumns}
        rowKey={({ execution_id }) => execution_id}
        empty={<Text c="dimmed">No follow-up, retry or rollback.</Text>}
      />
    </Section>
  )
}
