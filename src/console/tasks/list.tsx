import { Group, NativeSelect, Textarea, TextInput } from '@mantine/core'
import { type ReactNode, useState } from 'react'
import { useNavigate } from 'react-router'
import { unwrap } from '../../client/index.ts'
import { newIdempotencyKey } from '../../client/retry.ts'
import { ChangeDialog, useChange } from '../ui/change.tsx'
import { DialogButton } from '../ui/dialog-button.tsx'
import { anyOf, linesOf, useFields } from '../ui/fields.ts'
import { TextFilter, useFilters } from '../ui/filters.tsx'
import { Page } from '../ui/page.tsx'
import { ProjectSelect } from '../ui/projects.tsx'
import { Empty } from '../ui/query-states.tsx'
import type { Schemas } from '../ui/schemas.ts'
import { useSession } from '../ui/session.ts'
import { type Column, PagedTable, usePages } from '../ui/table.tsx'
import { Prose, Status, Time, To } from '../ui/values.tsx'

type Task = Schemas['Task']

const statuses = ['pending', 'in_progress', 'completed', 'failed', 'cancelled'] satisfies Task['status'][]

export const standingOf = ({ status, paused, finished_at }: Task): string =>
  paused && !finished_at ? 'paused' : status

const columns: Column<Task>[] = [
  {
    title: 'Goal',
    cell: (task) => (
      <Prose lines={2}>
        <To to={`/tasks/${task.task_id}`}>{task.goal.slice(0, 300)}</To>
      </Prose>
    ),
  },
  { title: 'Status', cell: (task) => <Status status={standingOf(task)} /> },
  { title: 'Assignee', minor: true, cell: (task) => task.assignee_id },
  { title: 'Tokens', minor: true, right: true, cell: (task) => task.used.tokens.toLocaleString() },
  { title: 'Created', minor: true, right: true, cell: (task) => <Time at={task.created_at} /> },
]

export function TaskList(): ReactNode {
  const { http, may } = useSession()
  const [filters, setFilters] = useFilters('status', 'assignee_id', 'project_id')
  const isFiltered = Object.keys(filters).length > 0
  const query = {
    ...filters,
    status: filters.status as Task['status'],
    level: isFiltered ? undefined : ('top' as const),
  }
  const pages = usePages(['tasks', filters], async (cursor, signal) =>
    unwrap(await http.GET('/tasks', { params: { query: { ...query, cursor } }, signal })),
  )
  return (
    <Page
      title="Tasks"
      about="Goals given to agents. A filter searches subtasks too."
      actions={may('execute') && <DialogButton label="New task" dialog={(close) => <NewTask onClose={close} />} />}
    >
      <Group gap="xs" align="flex-end">
        <NativeSelect
          label="Status"
          data={anyOf(statuses)}
          value={filters.status ?? ''}
          onChange={(event) => setFilters({ status: event.currentTarget.value })}
        />
        <TextFilter
          label="Assignee"
          value={filters.assignee_id}
          onChange={(assignee_id) => setFilters({ assignee_id })}
        />
        <ProjectSelect
          none="Any"
          value={filters.project_id ?? ''}
          onChange={(event) => setFilters({ project_id: event.currentTarget.value })}
        />
      </Group>
      <PagedTable
        label="Tasks"
        pages={pages}
        columns={columns}
        rowKey={(task) => task.task_id}
        empty={
          <Empty title={isFiltered ? 'No task matches' : 'No tasks yet'}>
            Give an agent a goal. A model works on it if the agent has one; otherwise the agent claims it over the API.
          </Empty>
        }
      />
    </Page>
  )
}

function NewTask({ onClose }: { onClose(): void }): ReactNode {
  const { http, me } = useSession()
  const navigate = useNavigate()
  const [key] = useState(newIdempotencyKey)
  const [{ goal, assignee_id, project_id, criteria }, bind] = useFields({
    goal: '',
    assignee_id: me.agent_id,
    project_id: '',
    criteria: '',
  })
  const body = { goal, assignee_id, project_id: project_id || undefined, acceptance_criteria: linesOf(criteria) }
  const create = useChange(
    async () => unwrap(await http.POST('/tasks', { body, headers: { 'idempotency-key': key } })),
    {
      onDone: ({ task_id }) => navigate(`/tasks/${task_id}`),
    },
  )
  return (
    <ChangeDialog title="New task" submit="Create" change={create} onClose={onClose}>
      <Textarea label="Goal" required rows={3} data-autofocus {...bind('goal')} />
      <TextInput label="Assignee" description="An agent's id." required {...bind('assignee_id')} />
      <ProjectSelect none="None" {...bind('project_id')} />
      <Textarea label="Acceptance criteria" description="One on each line." {...bind('criteria')} />
    </ChangeDialog>
  )
}
