import { SimpleGrid, Stack, Title } from '@mantine/core'
import type { ReactNode } from 'react'
import { Empty } from '../ui/query-states.tsx'
import { type Column, DataTable } from '../ui/table.tsx'
import { formatMs, To } from '../ui/values.tsx'
import { formatCount, formatShare, type Stats } from './stats.ts'

type Figures = Stats['actions'][number]

interface RankingProps {
  title: string
  empty: string
  actions: Figures[]
  by: 'p95_ms' | 'refused'
  /** Narrows the executions that a row leads to. */
  filter?: string
  columns: Column<Figures>[]
}

function Ranking({ title, empty, actions, by, filter = '', columns }: RankingProps): ReactNode {
  const top = actions
    .filter((figures) => figures[by])
    .sort((one, other) => (other[by] ?? 0) - (one[by] ?? 0))
    .slice(0, 5)
  const name: Column<Figures> = {
    title: 'Action',
    cell: ({ action }) => <To to={`/executions?action=${encodeURIComponent(action)}${filter}`}>{action}</To>,
  }
  return (
    <Stack gap="xs" miw={0}>
      <Title order={2} size="h5">
        {title}
      </Title>
      {top.length === 0 ? (
        <Empty title={empty} />
      ) : (
        <DataTable label={title} items={top} rowKey={({ action }) => action} columns={[name, ...columns]} />
      )}
    </Stack>
  )
}

export function Rankings({ actions }: { actions: Figures[] }): ReactNode {
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }} spacing="sm">
      <Ranking
        title="Slowest actions"
        empty="Nothing was timed"
        actions={actions}
        by="p95_ms"
        columns={[
          { title: 'Calls', right: true, minor: true, cell: ({ count }) => formatCount(count) },
          { title: 'p95', right: true, cell: ({ p95_ms }) => formatMs(p95_ms) },
          { title: 'Target', right: true, cell: ({ target_ms }) => formatMs(target_ms) },
        ]}
      />
      <Ranking
        title="Most refused actions"
        empty="No precondition was false"
        actions={actions}
        by="refused"
        filter="&status=failed"
        columns={[
          { title: 'Refused', right: true, cell: ({ refused }) => formatCount(refused) },
          { title: 'Of its calls', right: true, cell: ({ refused, count }) => formatShare(refused, count) },
        ]}
      />
    </SimpleGrid>
  )
}
