import { Group, Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { stringifyJson } from '../../client/index.ts'
import type { Column } from '../ui/table.tsx'
import { formatMs, msBetween, Status, Time, To } from '../ui/values.tsx'
import type { Execution } from './queries.ts'

export function Summary({ execution: { error, input } }: { execution: Execution }): ReactNode {
  return (
    <Text
      c="dimmed"
      size="xs"
      ff={error ? undefined : 'monospace'}
      lineClamp={1}
      maw={420}
      style={{ wordBreak: 'break-all' }}
    >
      {(error?.message ?? stringifyJson(input)).slice(0, 200)}
    </Text>
  )
}

export const executionColumns: Column<Execution>[] = [
  {
    title: 'Action',
    cell: ({ execution_id, action, origin }) => (
      <Group gap={6}>
        <To to={`/executions/${execution_id}`}>{action}</To>
        {origin !== 'api' && (
          <Text span size="xs" c="dimmed">
            {origin}
          </Text>
        )}
      </Group>
    ),
  },
  { title: 'Status', cell: ({ status }) => <Status status={status} /> },
  { title: 'Input or error', minor: true, cell: (execution) => <Summary execution={execution} /> },
  { title: 'Agent', minor: true, cell: ({ caller_id }) => caller_id },
  { title: 'Took', minor: true, right: true, cell: (one) => formatMs(msBetween(one.created_at, one.finished_at)) },
  { title: 'Accepted', right: true, cell: ({ created_at }) => <Time at={created_at} /> },
]
