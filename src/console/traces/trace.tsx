import { Accordion, Box, Grid, Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { useParams } from 'react-router'
import { Json, JsonDiff } from '../ui/code.tsx'
import { EventBody, eventTitle } from '../ui/event.tsx'
import { useLive } from '../ui/live.tsx'
import { Page } from '../ui/page.tsx'
import { Empty } from '../ui/query-states.tsx'
import { Paged } from '../ui/table.tsx'
import { type TraceItem, useTrace } from '../ui/trace-items.ts'
import { formatMs, msBetween, Prose, statusColor, To } from '../ui/values.tsx'

interface Row {
  title: string
  color: string
  details: ReactNode
  /** From the item's own time. A model's call lies before its decision. */
  span?: [fromMs: number, toMs: number]
}

function rowOf(item: TraceItem): Row {
  switch (item.type) {
    case 'execution': {
      const details = (
        <>
          <Text mb={6}>
            <To to={`/executions/${item.execution_id}`}>Open the execution</To>
          </Text>
          <Json value={item.input} />
        </>
      )
      return {
        title: `${item.caller_id} calls ${item.action}`,
        color: statusColor(item.status),
        details,
        span: [0, msBetween(item.at, item.finished_at) ?? 0],
      }
    }
    case 'attempt':
      return { title: `Attempt ${item.attempt}: ${item.code}`, color: 'red', details: <Prose>{item.message}</Prose> }
    case 'state':
      return {
        title: `${item.state_key} goes to version ${item.version}`,
        color: 'cyan',
        details: <JsonDiff before={item.before} after={item.after} />,
      }
    case 'outcome':
      return {
        title: `${item.action}: ${item.status}`,
        color: statusColor(item.status),
        details: <Json value={item.error ?? item.output} />,
      }
    case 'send':
      return {
        title: `Message to ${item.destination}`,
        color: statusColor(item.status),
        details: <Prose>It is {item.status}.</Prose>,
      }
    case 'delivery': {
      const details = <Prose>{item.error?.message ?? `Answered ${item.http_status}.`}</Prose>
      return {
        title: `Delivery ${item.attempt} to ${item.destination}`,
        color: item.error ? 'red' : 'green',
        details,
        span: [0, item.duration_ms],
      }
    }
    default:
      return {
        title: eventTitle(item),
        color: 'indigo',
        details: <EventBody event={item} />,
        span: [-(item.latency_ms ?? 0), 0],
      }
  }
}

export function TracePage(): ReactNode {
  const { id = '' } = useParams()
  const pages = useTrace(id)
  useLive(pages.refetch, (record) => record.trace_id === id)
  return (
    <Page title="Trace" about={`Decisions, executions, state changes and deliveries of ${id}, in order.`}>
      <Paged pages={pages} empty={<Empty title="Nothing here">This trace has no record that this key may see.</Empty>}>
        {(items) => <Timeline items={items} />}
      </Paged>
    </Page>
  )
}

function Timeline({ items }: { items: TraceItem[] }): ReactNode {
  const rows = items.map((item, place) => {
    const { span = [0, 0], ...row } = rowOf(item)
    return { ...row, key: String(place), from: Date.parse(item.at) + span[0], ms: span[1] - span[0] }
  })
  const start = Math.min(...rows.map(({ from }) => from))
  const length = Math.max(1, ...rows.map(({ from, ms }) => from + ms - start))
  const percent = (ms: number): string => `${(99 * ms) / length}%`
  return (
    <Accordion multiple variant="contained" chevronPosition="left">
      {rows.map(({ key, title, color, details, from, ms }) => (
        <Accordion.Item key={key} value={key}>
          <Accordion.Control styles={{ label: { paddingBlock: 8 } }}>
            <Grid align="center" gap={6}>
              <Grid.Col span={{ base: 12, sm: 5 }}>
                <Text truncate>{title}</Text>
              </Grid.Col>
              <Grid.Col span={{ base: 7, sm: 5 }}>
                <Box h={10} bdrs={3} miw={4} ml={percent(from - start)} w={percent(ms)} bg={`${color}.6`} />
              </Grid.Col>
              <Grid.Col span={{ base: 5, sm: 2 }}>
                <Text size="xs" c="dimmed" ta="right">
                  +{formatMs(from - start)}
                  {ms > 0 && ` · ${formatMs(ms)}`}
                </Text>
              </Grid.Col>
            </Grid>
          </Accordion.Control>
          <Accordion.Panel>{details}</Accordion.Panel>
        </Accordion.Item>
      ))}
    </Accordion>
  )
}
