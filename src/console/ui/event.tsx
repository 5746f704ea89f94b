import { Stack, Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { Json, TextOrJson } from './code.tsx'
import type { Schemas } from './schemas.ts'
import { formatMs, Id, Prose, Time } from './values.tsx'

type ActaEvent = Schemas['Event']

export function eventTitle({ type, step, tool, role, operation, agent_id, data }: ActaEvent): string {
  if (type === 'decision') return `${step === null ? 'Decision' : `Step ${step}`}${tool ? `: call ${tool}` : ''}`
  if (type !== 'message') return `${agent_id}: ${operation?.replaceAll('_', ' ')}`
  if (role === 'tool') return `${data?.is_error ? 'Error from' : 'Result of'} ${tool ?? 'the tool'}`
  return role === 'user' ? 'To the agent' : `Message from the ${role}`
}

export function EventBody({ event }: { event: ActaEvent }): ReactNode {
  const { type, role, reasoning, content, parameters, result, data, model, tokens, latency_ms, execution_id } = event
  const costs = [
    model,
    tokens !== null && `${tokens.toLocaleString()} tokens`,
    latency_ms !== null && formatMs(latency_ms),
  ]
  const isSpeech = typeof content === 'string' && role !== 'tool'
  return (
    <Stack gap={6}>
      <Text size="xs" c="dimmed">
        <Time at={event.created_at} />
        {costs
          .map((cost) => cost && ` · ${cost}`)
          .filter(Boolean)
          .join('')}
        {execution_id && (
          <>
            {' '}
            · execution <Id id={execution_id} to={`/executions/${execution_id}`} />
          </>
        )}
      </Text>
      {data?.unused === true && <Text c="dimmed">Not acted on, since a pause or a message came first.</Text>}
      {reasoning && <Prose>{reasoning}</Prose>}
      {isSpeech ? <Prose>{content}</Prose> : content !== null && <TextOrJson value={content} />}
      {parameters !== null && <Json value={parameters} />}
      {result !== null && (
        <>
          <Text size="xs" c="dimmed">
            Result
          </Text>
          <TextOrJson value={result} />
        </>
      )}
      {(type === 'approval' || type === 'audit') && data && <Json value={data} />}
    </Stack>
  )
}
