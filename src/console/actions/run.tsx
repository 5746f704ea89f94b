import { Alert, Button, Group, SimpleGrid, Stack, Text } from '@mantine/core'
import { useClipboard, useDebouncedValue } from '@mantine/hooks'
import { useMutation, useQuery } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import { type Action, OutcomeUnknownError, parseJson } from '../../client/index.ts'
import { newIdempotencyKey } from '../../client/retry.ts'
import { ChangeDialog, useChange } from '../ui/change.tsx'
import { Json } from '../ui/code.tsx'
import { Section } from '../ui/page.tsx'
import { Preconditions, PreviewView } from '../ui/preview.tsx'
import { Failure } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { Id, Status } from '../ui/values.tsx'
import { curlFor } from './curl.ts'
import { type Draft, InputEditor, readDraft } from './input-editor.tsx'

function LiveCheck({ action, body, lack }: { action: Action; body?: string; lack?: string }): ReactNode {
  const { client } = useSession()
  const [rested] = useDebouncedValue(body, 250)
  // Keyed by what is typed now, and never kept, so that no answer shows beside another input.
  const { data, error } = useQuery({
    queryKey: ['validation', action.name, body],
    queryFn: ({ signal }) => client.validate(action.name, parseJson(body ?? ''), { signal }),
    enabled: body !== undefined && body === rested,
    gcTime: 0,
  })
  const checked = error ? undefined : data
  const unchecked = action.preconditions.map(({ name }) => ({ name, passed: null, message: null }))
  return (
    <Stack gap="sm" aria-live="polite">
      <Preconditions items={checked?.preconditions ?? unchecked} />
      {error && <Failure error={error} />}
      {checked?.error && <Alert color="red">{checked.error.message}</Alert>}
      {checked?.needs_approval && <Alert color="yellow">This call will wait for approval.</Alert>}
      {!checked && !error && <Text c="dimmed">{lack ?? 'Checking…'}</Text>}
    </Stack>
  )
}

export function Run({ action }: { action: Action }): ReactNode {
  const { client } = useSession()
  const clipboard = useClipboard()
  const [draft, setDraft] = useState<Draft>({ as: 'Form', data: {} })
  const { body, lack } = readDraft(draft, action)

  // An input keeps its key until its outcome is known, so that trying again cannot run it twice.
  const [keys] = useState(() => new Map<string, string>())
  function keyFor(sent: string): string {
    const key = keys.get(sent) ?? newIdempotencyKey()
    keys.set(sent, key)
    return key
  }

  const preview = useMutation({ mutationFn: (sent: string) => client.preview(action.name, parseJson(sent)) })
  const execute = useChange(async () => {
    const sent = (action.read_only ? body : preview.variables) ?? ''
    const execution = await client.execute(action.name, parseJson(sent), { idempotencyKey: keyFor(sent), wait: 5 })
    keys.delete(sent)
    return execution
  })
  const { data: execution } = execute

  return (
    <Stack>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Section title="Input">
          <InputEditor schema={action.input_schema} draft={draft} onChange={setDraft} />
          <Group gap="xs" mt="md">
            <Button
              disabled={!body}
              loading={preview.isPending || execute.isPending}
              onClick={() => (action.read_only ? execute.mutate() : body && preview.mutate(body))}
            >
              {action.read_only ? 'Run' : 'Preview'}
            </Button>
            <Button
              variant="default"
              disabled={!body}
              onClick={() => body && clipboard.copy(curlFor(location.origin, action.name, body, keyFor(body)))}
            >
              {clipboard.copied ? 'Copied' : 'Copy as curl'}
            </Button>
          </Group>
        </Section>
        <Section title="Preconditions">
          <LiveCheck action={action} body={body} lack={lack} />
        </Section>
      </SimpleGrid>
      {clipboard.error && <Failure error={new Error('The browser allows copying only over HTTPS or on localhost.')} />}
      {preview.error && preview.variables === body && <Failure error={preview.error} />}
      {execute.error && !preview.data && <Failure error={execute.error} />}
      {preview.data && (
        <ChangeDialog
          title={`Preview of ${action.name}`}
          submit={preview.data.needs_approval ? 'Ask for approval' : 'Execute'}
          change={execute}
          onClose={preview.reset}
        >
          <PreviewView preview={preview.data} />
          <Text c="dimmed">
            {execute.error instanceof OutcomeUnknownError
              ? 'It is safe to try again: the call keeps its key.'
              : 'The preview was rolled back. Nothing changes until you go on.'}
          </Text>
        </ChangeDialog>
      )}
      {execution && (
        <Section
          title="Last result"
          actions={
            <Group gap="xs">
              <Status status={execution.status} />
              <Id id={execution.execution_id} to={`/executions/${execution.execution_id}`} />
            </Group>
          }
        >
          {execution.status === 'success' ? (
            <Json value={execution.output} />
          ) : (
            <Text>{execution.error?.message ?? 'It had not finished. Open the execution to follow it.'}</Text>
          )}
        </Section>
      )}
    </Stack>
  )
}
