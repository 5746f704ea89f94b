import { Text, Timeline } from '@mantine/core'
import { type ReactNode, useEffect } from 'react'
import { unwrap } from '../../client/index.ts'
import { EventBody, eventTitle } from '../ui/event.tsx'
import { useLive } from '../ui/live.tsx'
import { Section } from '../ui/page.tsx'
import type { Schemas } from '../ui/schemas.ts'
import { useSession } from '../ui/session.ts'
import { Paged, usePages } from '../ui/table.tsx'

export function Steps({ task: { task_id, finished_at } }: { task: Schemas['Task'] }): ReactNode {
  const { http } = useSession()
  const pages = usePages(['steps', task_id], async (cursor, signal) =>
    unwrap(await http.GET('/events', { params: { query: { task_id, order: 'oldest', limit: 200, cursor } }, signal })),
  )
  const { refetch } = pages
  useLive(refetch, (record) => record.task_id === task_id)
  useEffect(() => void (finished_at && refetch()), [finished_at, refetch])
  return (
    <Section title="Steps">
      <Paged pages={pages} empty={<Text c="dimmed">No decision that this key may see has been recorded.</Text>}>
        {(events) => (
          <Timeline bulletSize={12} lineWidth={2} active={events.length}>
            {events.map((event) => (
              <Timeline.Item key={event.event_id} mt={0} pb="md" title={<Text fw={600}>{eventTitle(event)}</Text>}>
                <EventBody event={event} />
              </Timeline.Item>
            ))}
          </Timeline>
        )}
      </Paged>
    </Section>
  )
}
