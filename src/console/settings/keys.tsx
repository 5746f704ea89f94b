import { Alert, Button, Checkbox, Stack, Text, TextInput } from '@mantine/core'
import { useSetState } from '@mantine/hooks'
import { type ReactNode, useState } from 'react'
import { type components, unwrap } from '../../client/index.ts'
import { ChangeButton, ChangeDialog, useChange } from '../ui/change.tsx'
import { CodeBlock } from '../ui/code.tsx'
import { Empty } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { PagedTable, usePages } from '../ui/table.tsx'
import { Id, Status, Time } from '../ui/values.tsx'
import { ActionsInput, ClaimsInput, claimsOf, claimTags, Opener, Panel } from './parts.tsx'

type Key = components['schemas']['Key']

const scopes = {
  execute: 'Calls actions, and sees its own executions.',
  read: "Reads all of the tenant's records.",
  approve: "Approves or rejects other agents' calls.",
  admin: 'All of these, and makes keys for any agent.',
}

export function Keys(): ReactNode {
  const { http, me } = useSession()
  const [secret, setSecret] = useState<string>()
  const pages = usePages(['settings', 'keys'], async (cursor, signal) =>
    unwrap(await http.GET('/keys', { params: { query: { cursor } }, signal })),
  )
  function manage({ key_id, agent_id, revoked_at }: Key): ReactNode {
    if (revoked_at) return <Status status="revoked" />
    if (key_id === me.key_id) return <Text c="dimmed">Yours</Text>
    return (
      <ChangeButton
        label="Revoke"
        color="red"
        confirm={`${key_id}, of ${agent_id}, stops working within a second, as do its schedules. This cannot be undone.`}
        done="Revoked."
        run={async () => unwrap(await http.DELETE('/keys/{key_id}', { params: { path: { key_id } } }))}
      />
    )
  }
  return (
    <Panel
      about="A key speaks for one agent. Only its hash is stored."
      action={
        !secret && (
          <Opener label="New key" primary>
            {(close) => <NewKey onMade={setSecret} onClose={close} />}
          </Opener>
        )
      }
    >
      {secret && (
        <Alert color="green" title="Copy the key now. It cannot be shown again.">
          <CodeBlock text={secret} />
          <Button size="xs" variant="default" mt="xs" onClick={() => setSecret(undefined)}>
            I have stored it
          </Button>
        </Alert>
      )}
      <PagedTable
        label="Keys"
        pages={pages}
        rowKey={({ key_id }) => key_id}
        empty={<Empty title="No keys" />}
        columns={[
          { title: 'Key', minor: true, cell: ({ key_id }) => <Id id={key_id} /> },
          { title: 'Agent', cell: ({ agent_id }) => agent_id },
          { title: 'Scopes', cell: (key) => key.scopes.join(', ') },
          { title: 'Actions', minor: true, cell: ({ actions }) => (actions ? actions.join(', ') || 'None' : 'All') },
          { title: 'Claims', minor: true, cell: ({ claims }) => claimTags(claims).join(', ') || '–' },
          { title: 'Created', minor: true, cell: ({ created_at }) => <Time at={created_at} /> },
          { title: 'Manage', right: true, cell: manage },
        ]}
      />
    </Panel>
  )
}

function NewKey({ onMade, onClose }: { onMade(key: string): void; onClose(): void }): ReactNode {
  const { http } = useSession()
  const [form, set] = useSetState({
    agent_id: '',
    scopes: ['execute'] as Key['scopes'],
    actions: [] as string[],
    claims: [] as string[],
  })
  const create = useChange(async () => {
    const body = { ...form, actions: form.actions.length > 0 ? form.actions : undefined, claims: claimsOf(form.claims) }
    // Not returned, since the cache of calls would keep it.
    onMade(unwrap(await http.POST('/keys', { body })).key)
    onClose()
  })
  return (
    <ChangeDialog title="New key" submit="Create" change={create} onClose={onClose}>
      <TextInput
        label="Agent"
        description="Registered if it is new."
        required
        data-autofocus
        value={form.agent_id}
        onChange={({ target }) => set({ agent_id: target.value })}
      />
      <Checkbox.Group
        label="Scopes"
        value={form.scopes}
        onChange={(chosen) => set({ scopes: chosen as Key['scopes'] })}
      >
        <Stack gap="xs" mt={4}>
          {Object.entries(scopes).map(([scope, meaning]) => (
            <Checkbox key={scope} value={scope} label={scope} description={meaning} />
          ))}
        </Stack>
      </Checkbox.Group>
      <ActionsInput
        description="Leave it empty for all that you may call."
        value={form.actions}
        onChange={(actions) => set({ actions })}
      />
      <ClaimsInput value={form.claims} onChange={(claims) => set({ claims })} />
    </ChangeDialog>
  )
}
