import { NumberInput, SimpleGrid, TagsInput, Textarea, TextInput } from '@mantine/core'
import { useSetState } from '@mantine/hooks'
import { type ChangeEvent, type ReactNode, useState } from 'react'
import { type components, unwrap } from '../../client/index.ts'
import { ChangeDialog, useChange } from '../ui/change.tsx'
import { Empty } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { PagedTable, usePages } from '../ui/table.tsx'
import { Status } from '../ui/values.tsx'
import { ActionsInput, ClaimsInput, claimsOf, claimTags, Opener, Panel } from './parts.tsx'

type Agent = components['schemas']['Agent']

export function Agents(): ReactNode {
  const { http, me, may } = useSession()
  const pages = usePages(['settings', 'agents'], async (cursor, signal) =>
    unwrap(await http.GET('/agents', { params: { query: { cursor } }, signal })),
  )
  const mayEdit = ({ agent_id }: Agent): boolean => may('admin') || (may('execute') && agent_id === me.agent_id)
  return (
    <Panel about="An agent is whoever holds a key: a program, a model or a person. Its first key registers it.">
      <PagedTable
        label="Agents"
        pages={pages}
        rowKey={({ agent_id }) => agent_id}
        empty={<Empty title="No agents">Create a key for one.</Empty>}
        columns={[
          { title: 'Agent', cell: ({ agent_id }) => agent_id },
          { title: 'Status', cell: ({ status }) => <Status status={status} /> },
          { title: 'Role', minor: true, cell: ({ role }) => role ?? '–' },
          { title: 'Model', minor: true, cell: ({ model }) => model ?? '–' },
          {
            title: 'Its model may call',
            minor: true,
            cell: ({ actions, tools }) => (actions && tools ? [...actions, ...tools].join(', ') || '–' : 'Hidden'),
          },
          {
            title: 'Manage',
            right: true,
            cell: (agent) =>
              mayEdit(agent) && <Opener label="Edit">{(close) => <EditAgent agent={agent} onClose={close} />}</Opener>,
          },
        ]}
      />
    </Panel>
  )
}

function EditAgent({ agent, onClose }: { agent: Agent; onClose(): void }): ReactNode {
  const { http, may } = useSession()
  const [before] = useState(agent)
  const [edits, edit] = useSetState<
    Partial<
      Pick<Agent, 'role' | 'model' | 'large_model' | 'system_prompt' | 'max_steps'> &
        Record<'capabilities' | 'actions' | 'tools' | 'claims', string[]>
    >
  >({})
  const form = { ...before, claims: claimTags(before.claims ?? {}), ...edits }
  // Only what was edited is sent, so another's change to the rest stays.
  const save = useChange(
    async () => {
      const body = { ...edits, claims: edits.claims && claimsOf(edits.claims) }
      unwrap(await http.PUT('/agents/{agent_id}', { params: { path: { agent_id: agent.agent_id } }, body }))
    },
    { done: 'Saved.' },
  )
  const textOf = (field: 'role' | 'model' | 'large_model' | 'system_prompt') => ({
    value: form[field] ?? '',
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      edit({ [field]: target.value || null }),
  })
  const tagsOf = (field: 'capabilities' | 'actions' | 'tools' | 'claims') => ({
    value: form[field] ?? [],
    onChange: (tags: string[]) => edit({ [field]: tags }),
  })
  return (
    <ChangeDialog title={`Edit ${agent.agent_id}`} submit="Save" change={save} onClose={onClose}>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <TextInput label="Role" description="What it is for." data-autofocus {...textOf('role')} />
        <TagsInput label="Capabilities" description="Tags that others find it by." {...tagsOf('capabilities')} />
      </SimpleGrid>
      {may('admin') && (
        <>
          <SimpleGrid cols={{ base: 1, xs: 2 }}>
            <TextInput
              label="Model"
              description="With one, workers take its tasks."
              placeholder="openai:… or anthropic:…"
              {...textOf('model')}
            />
            <TextInput label="Large model" description="For hard tasks." {...textOf('large_model')} />
          </SimpleGrid>
          <Textarea label="System prompt" rows={3} resize="vertical" {...textOf('system_prompt')} />
          <SimpleGrid cols={{ base: 1, xs: 2 }}>
            <ActionsInput description="Those that its model may call." {...tagsOf('actions')} />
            <TagsInput label="Outside tools" description="The same, of MCP servers." {...tagsOf('tools')} />
          </SimpleGrid>
          <ClaimsInput {...tagsOf('claims')} />
          <NumberInput
            label="Most steps in a task"
            hideControls
            allowDecimal={false}
            value={form.max_steps ?? ''}
            onChange={(steps) => edit({ max_steps: steps === '' ? null : Number(steps) })}
          />
        </>
      )}
    </ChangeDialog>
  )
}
