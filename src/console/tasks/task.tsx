import { Alert, Grid, Group, List, Stack, Text } from '@mantine/core'
import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useParams } from 'react-router'
import { unwrap } from '../../client/index.ts'
import { TextOrJson } from '../ui/code.tsx'
import { Facts, Page, Section } from '../ui/page.tsx'
import { ProjectName } from '../ui/projects.tsx'
import { Loaded } from '../ui/query-states.tsx'
import type { Schemas } from '../ui/schemas.ts'
import { useSession } from '../ui/session.ts'
import { formatMs, Id, msBetween, Prose, Status, Time, To } from '../ui/values.tsx'
import { standingOf } from './list.tsx'
import { Steering } from './steering.tsx'
import { Steps } from './steps.tsx'

type Task = Schemas['Task']

/** A task's own changes are not in the event stream. */
const pollMs = 1000

const titleOf = ({ goal }: Task): string => goal.split('\n', 1).join('').slice(0, 200)

export function TaskPage(): ReactNode {
  const { http } = useSession()
  const { id = '' } = useParams()
  const query = useQuery({
    queryKey: ['task', id],
    queryFn: async () => unwrap(await http.GET('/tasks/{id}', { params: { path: { id } } })),
    refetchInterval: ({ state }) => Boolean(state.data && !state.data.finished_at) && pollMs,
  })
  const task = query.data
  return (
    <Page
      title={task ? titleOf(task) : 'Task'}
      back={{ to: '/tasks', label: 'Tasks' }}
      badge={task && <Status status={standingOf(task)} />}
      actions={task && <Steering task={task} />}
    >
      <Loaded query={query}>{(loaded) => <Details task={loaded} />}</Loaded>
    </Page>
  )
}

const outOf = (used: number, most: number | null): string =>
  [used, most].flatMap((count) => count?.toLocaleString() ?? []).join(' of ')

function Details({ task }: { task: Task }): ReactNode {
  const { waiting_for, error, used } = task
  const lists = { Constraints: task.constraints, 'Acceptance criteria': task.acceptance_criteria }
  const facts = {
    Assignee: task.assignee_id,
    'Assigned by': task.assigner_id,
    Project: task.project_id && <ProjectName id={task.project_id} />,
    // An agent that records its own decisions uses none of these.
    'Model steps': used.steps > 0 || task.max_steps ? outOf(used.steps, task.max_steps) : undefined,
    Tokens: used.tokens > 0 || task.max_tokens ? outOf(used.tokens, task.max_tokens) : undefined,
    Created: <Time at={task.created_at} />,
    Took: task.finished_at && formatMs(msBetween(task.created_at, task.finished_at)),
    Trace: <Id id={task.trace_id} to={`/traces/${task.trace_id}`} />,
  }
  return (
    <>
      {error && (
        <Alert color={task.status === 'failed' ? 'red' : 'gray'} title={error.code}>
          {error.message}
        </Alert>
      )}
      {waiting_for && (
        <Alert color="yellow">
          It waits for{' '}
          {waiting_for.execution_id ? (
            <To to={`/executions/${waiting_for.execution_id}`}>an execution</To>
          ) : (
            'its subtasks'
          )}
          .
        </Alert>
      )}
      <Section title="Summary">
        <Stack gap="sm">
          {task.goal !== titleOf(task) && <Prose>{task.goal}</Prose>}
          {Object.entries(lists).map(
            ([title, items]) =>
              items.length > 0 && (
                <div key={title}>
                  <Text size="xs" c="dimmed">
                    {title}
                  </Text>
                  <List size="sm">
                    {[...new Set(items)].map((item) => (
                      <List.Item key={item}>{item}</List.Item>
                    ))}
                  </List>
                </div>
              ),
          )}
          <Facts facts={facts} />
        </Stack>
      </Section>
      {task.status === 'completed' && (
        <Section title="Result">
          <TextOrJson value={task.result} />
        </Section>
      )}
      <Grid>
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Tree task={task} />
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 8 }}>
          <Steps task={task} />
        </Grid.Col>
      </Grid>
    </>
  )
}

function Tree({ task }: { task: Task }): ReactNode {
  const { http } = useSession()
  const query = useQuery({
    queryKey: ['task tree', task.task_id],
    async queryFn() {
      const below = (id: string) => http.GET('/tasks/{id}/tree', { params: { path: { id } } })
      const whole = await below(task.root_id)
      // A subtask's assignee may not see what is above it.
      return unwrap(whole.response.status === 404 ? await below(task.task_id) : whole).items
    },
    refetchInterval: ({ state }) =>
      Boolean(state.data?.some(({ status }) => status === 'pending' || status === 'in_progress')) && 2 * pollMs,
  })
  return (
    <Section title="Goal tree">
      <Loaded query={query}>
        {(nodes) => (
          <Stack gap="xs">
            {nodes.map(({ task_id, depth, goal, status, assignee_id }) => (
              <Stack
                key={task_id}
                gap={2}
                ml={depth * 14}
                pl="xs"
                style={{
                  borderLeft: `2px solid var(--mantine-color-${task_id === task.task_id ? 'anchor' : 'default-border'})`,
                }}
              >
                <Prose lines={2}>
                  {task_id === task.task_id ? <b>{goal}</b> : <To to={`/tasks/${task_id}`}>{goal}</To>}
                </Prose>
                <Group gap="xs">
                  <Status status={task_id === task.task_id ? standingOf(task) : status} />
                  <Text size="xs" c="dimmed">
                    {assignee_id}
                  </Text>
                </Group>
              </Stack>
            ))}
          </Stack>
        )}
      </Loaded>
    </Section>
  )
}
