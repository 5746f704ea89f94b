import { Alert, Box, Group, Stack, Text } from '@mantine/core'
import { CircleCheck, CircleDashed, CircleX } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Preview, Validation } from '../../client/index.ts'
import { Json, JsonDiff } from './code.tsx'
import { useSession } from './session.ts'
import { Time, To } from './values.tsx'

const verdicts = {
  true: { Icon: CircleCheck, color: 'green', word: 'true' },
  false: { Icon: CircleX, color: 'red', word: 'false' },
  null: { Icon: CircleDashed, color: 'dimmed', word: 'not checked' },
}

export function Preconditions({ items }: { items: Validation['preconditions'] }): ReactNode {
  if (items.length === 0) return <Text c="dimmed">It has no preconditions.</Text>
  return (
    <Stack component="ul" aria-label="Preconditions" gap={6} m={0} p={0}>
      {items.map(({ name, passed, message }) => {
        const { Icon, color, word } = verdicts[`${passed}`]
        return (
          <Group component="li" key={name} gap="xs" wrap="nowrap" align="flex-start">
            <Box c={color} display="flex" mt={2}>
              <Icon size={16} role="img" aria-label={`${name}: ${word}`} />
            </Box>
            <Text miw={0}>
              <Text span ff="monospace" mr="xs">
                {name}
              </Text>{' '}
              <Text span c={color}>
                {message}
              </Text>
            </Text>
          </Group>
        )
      })}
    </Stack>
  )
}

function Part({ title, children }: { title: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div>
      <Text size="xs" c="dimmed" mb={4}>
        {title}
      </Text>
      {children}
    </div>
  )
}

/** What a call would do, or what would stop it. */
export function PreviewView({ preview }: { preview: Preview }): ReactNode {
  const { may } = useSession()
  const { valid, error, preconditions, steps, state, output, messages } = preview
  if (!valid) {
    return (
      <Stack gap="sm">
        <Alert color="red" title="It would fail">
          {error?.message ?? 'A precondition is false.'}
        </Alert>
        {preconditions.length > 0 && <Preconditions items={preconditions} />}
      </Stack>
    )
  }
  const numbered = messages.map((message, index) => ({ ...message, number: index }))
  return (
    <Stack gap="sm">
      <Text>It would succeed.</Text>
      {steps.length > 0 && (
        <Part title="Rows read or written, step by step">
          <Text>{steps.map(({ rows }) => rows).join(' · ')}</Text>
        </Part>
      )}
      {state && (
        <Part
          title={
            <>
              State{' '}
              {state.before && may('read', 'execute') ? (
                <To to={`/states/${encodeURIComponent(state.state_key)}`}>{state.state_key}</To>
              ) : (
                state.state_key
              )}
            </>
          }
        >
          <JsonDiff before={state.before} after={state.after} />
        </Part>
      )}
      {output !== null && output !== undefined && (
        <Part title="Output">
          <Json value={output} />
        </Part>
      )}
      {numbered.map((message) =>
        message.kind === 'message' ? (
          <Part key={message.number} title={`Message to ${message.destination}`}>
            <Json value={message.payload} />
          </Part>
        ) : (
          <Part
            key={message.number}
            title={
              <>
                Then {message.action}{' '}
                {message.run_at && (
                  <>
                    at <Time at={message.run_at} />
                  </>
                )}
              </>
            }
          >
            <Json value={message.input} />
          </Part>
        ),
      )}
    </Stack>
  )
}
