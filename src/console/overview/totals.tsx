import { Alert, Paper, SimpleGrid, Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { formatMs, To } from '../ui/values.tsx'
import { formatCount, formatShare, type Stats } from './stats.ts'

function Tile({ label, value, children }: { label: string; value: string; children: ReactNode }): ReactNode {
  return (
    <Paper withBorder px="md" py="sm" role="group" aria-label={label}>
      <Text size="xs" c="dimmed">
        {label}
      </Text>
      <Text fz={24} fw={600} lh={1.4}>
        {value}
      </Text>
      <Text size="xs" c="dimmed">
        {children}
      </Text>
    </Paper>
  )
}

export function Totals({ stats }: { stats: Stats }): ReactNode {
  const { total, backlog, workers, oldest_ready_seconds: oldest } = stats
  return (
    <>
      {workers === 0 && (
        <Alert color="yellow" title="No worker is running">
          Calls are accepted, and wait until you start one with <code>acta worker</code>.
        </Alert>
      )}
      <SimpleGrid cols={{ base: 2, sm: 3, lg: 6 }} spacing="sm">
        <Tile label="Finished" value={formatCount(total.count)}>
          {formatShare(total.outcomes.success, total.count)} succeeded
        </Tile>
        <Tile label="Refused" value={formatCount(total.refused)}>
          {formatCount(total.outcomes.failed - total.refused)} failed otherwise
        </Tile>
        <Tile label="Median latency" value={formatMs(total.p50_ms)}>
          p99 {formatMs(total.p99_ms)}
        </Tile>
        <Tile label="Queued now" value={formatCount(backlog.ready + backlog.blocked + backlog.delayed)}>
          {oldest === null ? `${formatCount(backlog.delayed)} for later` : `Oldest ready ${formatMs(oldest * 1000)}`}
        </Tile>
        <Tile label="Awaiting approval" value={formatCount(backlog.awaiting_approval)}>
          <To to="/approvals">Open the inbox</To>
        </Tile>
        <Tile label="Workers" value={formatCount(workers)}>
          {formatCount(backlog.running)} running now
        </Tile>
      </SimpleGrid>
    </>
  )
}
