import { Group, SegmentedControl, Stack, Switch, Text, Textarea } from '@mantine/core'
import { type ReactNode, useState } from 'react'
import { type Action, parseJson, stringifyJson } from '../../client/index.ts'
import { isRecord } from '../../client/json.ts'
import { prettyJson } from '../ui/code.tsx'
import { isMarkedSensitive, toFormData, toInput } from './form-data.ts'
import { SchemaForm } from './schema-form.tsx'

export type Draft = { as: 'Form'; data: unknown } | { as: 'JSON'; text: string }

/** The call's body, or why there is none yet. */
export function readDraft(draft: Draft, { input_schema }: Action): { body?: string; lack?: string } {
  const input = inputOf(draft)
  if (!input) return { lack: 'The input must be a JSON object.' }
  const missing = ((input_schema.required ?? []) as string[]).filter((name) => !Object.hasOwn(input, name))
  return missing.length > 0 ? { lack: `Fill in ${missing.join(', ')}.` } : { body: stringifyJson(input) }
}

function inputOf(draft: Draft): Record<string, unknown> | undefined {
  try {
    const input = draft.as === 'Form' ? toInput(draft.data ?? {}) : parseJson(draft.text)
    return isRecord(input) ? input : undefined
  } catch {
    return undefined
  }
}

interface EditorProps {
  schema: Action['input_schema']
  draft: Draft
  onChange(draft: Draft): void
}

export function InputEditor({ schema, draft, onChange }: EditorProps): ReactNode {
  const [isShown, setShown] = useState(false)
  const input = inputOf(draft)
  const isSensitive = isMarkedSensitive(schema)
  return (
    <Stack gap="sm">
      <Group justify="space-between">
        <SegmentedControl
          size="xs"
          aria-label="Edit as"
          value={draft.as}
          data={[
            { value: 'Form', label: 'Form', disabled: !input },
            { value: 'JSON', label: 'JSON' },
          ]}
          onChange={(as) =>
            onChange(as === 'Form' ? { as, data: toFormData(input) } : { as: 'JSON', text: prettyJson(input) })
          }
        />
        {draft.as === 'JSON' && isSensitive && (
          <Switch label="Show sensitive text" checked={isShown} onChange={() => setShown(!isShown)} />
        )}
      </Group>
      {draft.as === 'Form' ? (
        <>
          <SchemaForm schema={schema} data={draft.data} onChange={(data) => onChange({ as: 'Form', data })} />
          {Object.keys(schema.properties ?? {}).length === 0 && <Text c="dimmed">It names no fields.</Text>}
        </>
      ) : (
        <Textarea
          aria-label="Input as JSON"
          rows={10}
          spellCheck={false}
          value={draft.text}
          styles={{ input: { fontFamily: 'monospace', WebkitTextSecurity: isSensitive && !isShown ? 'disc' : 'none' } }}
          onChange={({ currentTarget }) => onChange({ as: 'JSON', text: currentTarget.value })}
        />
      )}
    </Stack>
  )
}
