import { Button, Group, NativeSelect, Stack, TextInput } from '@mantine/core'
import { type ReactNode, useState } from 'react'
import { type components, unwrap } from '../../client/index.ts'
import { ChangeButton, ChangeDialog, useChange } from '../ui/change.tsx'
import { useFilters } from '../ui/filters.tsx'
import { Section } from '../ui/page.tsx'
import { Empty, Failure } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { PagedTable, usePages } from '../ui/table.tsx'
import { Time, To } from '../ui/values.tsx'
import { Opener, Panel } from './parts.tsx'

type Project = components['schemas']['Project']
type Role = components['schemas']['Member']['role']

export function Projects(): ReactNode {
  const { http, may } = useSession()
  const [{ project: chosenId }] = useFilters('project')
  const pages = usePages(['settings', 'projects'], async (cursor, signal) =>
    unwrap(await http.GET('/projects', { params: { query: { cursor } }, signal })),
  )
  const projects = pages.data?.pages.flatMap(({ items }) => items) ?? []
  const chosen = chosenId ? projects.find(({ project_id }) => project_id === chosenId) : projects[0]
  return (
    <Panel
      about="A project's members share its tasks and memories."
      action={
        may('execute') && (
          <Opener label="New project" primary>
            {(close) => <NewProject onClose={close} />}
          </Opener>
        )
      }
    >
      <PagedTable
        label="Projects"
        pages={pages}
        rowKey={({ project_id }) => project_id}
        empty={<Empty title="No projects">Create one, and add the agents that work together.</Empty>}
        columns={[
          {
            title: 'Project',
            cell: ({ name, project_id }) => <To to={`/settings/projects?project=${project_id}`}>{name}</To>,
          },
          { title: 'Your role', cell: ({ role }) => role ?? '–' },
          { title: 'Created by', minor: true, cell: ({ created_by }) => created_by },
          { title: 'Created', minor: true, cell: ({ created_at }) => <Time at={created_at} /> },
        ]}
      />
      {chosen && <Members key={chosen.project_id} project={chosen} />}
    </Panel>
  )
}

function NewProject({ onClose }: { onClose(): void }): ReactNode {
  const { http } = useSession()
  const [, setFilters] = useFilters('project')
  const [name, setName] = useState('')
  const create = useChange(async () => unwrap(await http.POST('/projects', { body: { name } })), {
    onDone: ({ project_id }) => setFilters({ project: project_id }),
  })
  return (
    <ChangeDialog title="New project" submit="Create" change={create} onClose={onClose}>
      <TextInput label="Name" required data-autofocus value={name} onChange={({ target }) => setName(target.value)} />
    </ChangeDialog>
  )
}

function Members({ project: { project_id: id, name, role: ownRole } }: { project: Project }): ReactNode {
  const { http, may } = useSession()
  const mayManage = may('admin') || (may('execute') && ownRole === 'owner')
  const pages = usePages(['settings', 'members', id], async (cursor, signal) =>
    unwrap(await http.GET('/projects/{id}/members', { params: { path: { id }, query: { cursor } }, signal })),
  )
  const remove = async (agent_id: string): Promise<unknown> =>
    unwrap(await http.DELETE('/projects/{id}/members/{agent_id}', { params: { path: { id, agent_id } } }))
  return (
    <Section title={`Members of ${name}`}>
      <Stack gap="sm">
        <PagedTable
          label="Members"
          pages={pages}
          rowKey={({ agent_id }) => agent_id}
          empty={<Empty title="No members" />}
          columns={[
            { title: 'Agent', cell: ({ agent_id }) => agent_id },
            { title: 'Role', cell: ({ role }) => role },
            {
              title: 'Manage',
              right: true,
              cell: ({ agent_id }) =>
                mayManage && (
                  <ChangeButton
                    label="Remove"
                    confirm={`${agent_id} is no longer a member of ${name}.`}
                    run={() => remove(agent_id)}
                  />
                ),
            },
          ]}
        />
        {mayManage && <PutMember id={id} />}
      </Stack>
    </Section>
  )
}

function PutMember({ id }: { id: string }): ReactNode {
  const { http } = useSession()
  const [agent_id, setAgent] = useState('')
  const [role, setRole] = useState<Role>('member')
  const put = useChange(
    async () =>
      unwrap(
        await http.PUT('/projects/{id}/members/{agent_id}', { params: { path: { id, agent_id } }, body: { role } }),
      ),
    { onDone: () => setAgent('') },
  )
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault()
        put.mutate()
      }}
    >
      <Group gap="xs" align="flex-end" mb={put.error ? 'xs' : 0}>
        <TextInput
          size="xs"
          label="Agent"
          required
          value={agent_id}
          onChange={({ target }) => setAgent(target.value)}
        />
        <NativeSelect
          size="xs"
          label="Role"
          data={['member', 'readonly', 'owner']}
          value={role}
          onChange={({ target }) => setRole(target.value as Role)}
        />
        <Button type="submit" size="xs" variant="default" loading={put.isPending}>
          Add or change
        </Button>
      </Group>
      {put.error && <Failure error={put.error} />}
    </form>
  )
}
