import { Button, Group, Stack, Text, Textarea } from '@mantine/core'
import { useQuery } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import { unwrap } from '../../client/index.ts'
import type { Execution } from '../executions/queries.ts'
import { ChangeButton } from '../ui/change.tsx'
import { Section } from '../ui/page.tsx'
import { PreviewView } from '../ui/preview.tsx'
import { Loaded } from '../ui/query-states.tsx'
import { type Session, useSession } from '../ui/session.ts'

const mayReview = ({ may, me }: Session, { action }: Execution): boolean =>
  may('approve') && (me.actions?.includes(action) ?? true)

export function Decision({ execution }: { execution: Execution }): ReactNode {
  const session = useSession()
  const [note, setNote] = useState('')
  const { execution_id: id, action, caller_id } = execution
  const isOwn = caller_id === session.me.agent_id
  const request = { params: { path: { id } }, body: { note: note.trim() || undefined } }
  if (isOwn || !mayReview(session, execution)) {
    return (
      <Section title="Decision">
        <Text c="dimmed">
          {isOwn
            ? 'This is your own request, so someone else must decide.'
            : 'Deciding takes a key with the approve scope for this action.'}
        </Text>
      </Section>
    )
  }
  return (
    <Section title="Decision">
      <Stack gap="xs">
        <Textarea
          label="Note"
          placeholder="Why, for the record"
          maxLength={10_000}
          value={note}
          onChange={({ currentTarget }) => setNote(currentTarget.value)}
        />
        <Group gap="xs" justify="flex-end">
          <ChangeButton
            label="Reject"
            color="red"
            confirm={`This cancels ${action} for ${caller_id}.`}
            done="Rejected."
            run={async () => unwrap(await session.http.POST('/executions/{id}/reject', request))}
          />
          <ChangeButton
            label="Approve"
            variant="filled"
            confirm={`This runs ${action} as ${caller_id}. Its preconditions are checked again first.`}
            done="Approved."
            run={async () => unwrap(await session.http.POST('/executions/{id}/approve', request))}
          />
        </Group>
      </Stack>
    </Section>
  )
}

export function RequestPreview({ execution }: { execution: Execution }): ReactNode {
  const session = useSession()
  const id = execution.execution_id
  const isAllowed = mayReview(session, execution)
  const query = useQuery({
    queryKey: ['execution', id, 'preview'],
    queryFn: async () => unwrap(await session.http.POST('/executions/{id}/preview', { params: { path: { id } } })),
    enabled: isAllowed,
    // A preview takes locks, so it runs only when a person opens it or asks.
    staleTime: 'static',
    gcTime: 0,
  })
  if (!isAllowed) return null
  const again = (
    <Button variant="default" size="xs" loading={query.isRefetching} onClick={() => query.refetch()}>
      Preview again
    </Button>
  )
  return (
    <Section title="What would change" actions={again}>
      <Loaded query={query}>{(preview) => <PreviewView preview={preview} />}</Loaded>
    </Section>
  )
}
