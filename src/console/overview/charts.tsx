import '@mantine/charts/styles.css'
import { AreaChart, BarChart, LineChart } from '@mantine/charts'
import { ColorSwatch, Group, SimpleGrid, Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { Section } from '../ui/page.tsx'
import { formatMs } from '../ui/values.tsx'
import { formatCount, type Stats } from './stats.ts'

type Series = { name: string; color: string }[]

const finished: Series = [{ name: 'Finished', color: 'indigo.5' }]
const backlog: Series = [{ name: 'Most unfinished', color: 'violet.5' }]
const outcomes: Series = [
  { name: 'Success', color: 'teal.6' },
  { name: 'Refused', color: 'yellow.6' },
  { name: 'Failed', color: 'red.6' },
  { name: 'Cancelled', color: 'gray.5' },
]
const latencies: Series = [
  { name: 'p50', color: 'indigo.5' },
  { name: 'p95', color: 'cyan.6' },
  { name: 'p99', color: 'orange.6' },
]

const labels = {
  minute: new Intl.DateTimeFormat(undefined, { timeStyle: 'short', hourCycle: 'h23' }),
  hour: new Intl.DateTimeFormat(undefined, {
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: 'numeric',
    hourCycle: 'h23',
  }),
  // The server counts days in UTC.
  day: new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' }),
}
const compact = new Intl.NumberFormat(undefined, { notation: 'compact' })

function Legend({ series }: { series: Series }): ReactNode {
  return (
    <Group gap="sm">
      {series.map(({ name, color }) => (
        <Group key={name} gap={4}>
          <ColorSwatch size={8} withShadow={false} color={`var(--mantine-color-${color.replace('.', '-')})`} />
          <Text size="xs" c="dimmed">
            {name}
          </Text>
        </Group>
      ))}
    </Group>
  )
}

export function Charts({
  series,
  interval,
}: {
  series: NonNullable<Stats['series']>
  interval: keyof typeof labels
}): ReactNode {
  const data = series.map((point) => ({
    at: labels[interval].format(new Date(point.starts_at)),
    Finished: point.count,
    Success: point.outcomes.success,
    Refused: point.refused,
    Failed: point.outcomes.failed - point.refused,
    Cancelled: point.outcomes.cancelled,
    p50: point.p50_ms,
    p95: point.p95_ms,
    p99: point.p99_ms,
    'Most unfinished': point.backlog,
  }))
  const yAxisProps = { width: 56, interval: 0, padding: { top: 8 } }
  const chart = {
    yAxisProps,
    h: 160,
    data,
    dataKey: 'at',
    tickLine: 'none',
    gridProps: { syncWithTicks: true },
    xAxisProps: { minTickGap: 40, interval: 'equidistantPreserveStart' },
  } as const
  const counts = {
    ...chart,
    valueFormatter: formatCount,
    yAxisProps: { ...yAxisProps, allowDecimals: false, tickFormatter: (count: number) => compact.format(count) },
  }
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }} spacing="sm">
      <Section title={`Throughput per ${interval}`} actions={<Legend series={finished} />}>
        <AreaChart {...counts} series={finished} curveType="linear" withDots={false} />
      </Section>
      <Section title="Outcomes" actions={<Legend series={outcomes} />}>
        <BarChart {...counts} series={outcomes} type="stacked" />
      </Section>
      <Section title="Latency" actions={<Legend series={latencies} />}>
        <LineChart
          {...chart}
          series={latencies}
          curveType="linear"
          connectNulls={false}
          dotProps={{ r: 2, strokeWidth: 0 }}
          valueFormatter={formatMs}
        />
      </Section>
      <Section title="Backlog" actions={<Legend series={backlog} />}>
        <AreaChart {...counts} series={backlog} curveType="step" withDots={false} />
      </Section>
    </SimpleGrid>
  )
}
