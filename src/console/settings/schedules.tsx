import { Group, NativeSelect, SimpleGrid, Text, Textarea, TextInput } from '@mantine/core'
import { useSetState } from '@mantine/hooks'
import type { ChangeEvent, ReactNode } from 'react'
import { type components, parseJson, unwrap } from '../../client/index.ts'
import { ChangeButton, ChangeDialog, useChange } from '../ui/change.tsx'
import { Empty } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { PagedTable, usePages } from '../ui/table.tsx'
import { Status, Time, To } from '../ui/values.tsx'
import { Opener, Panel, useActionNames } from './parts.tsx'

type Schedule = components['schemas']['Schedule']

export function Schedules(): ReactNode {
  const { http, may } = useSession()
  const pages = usePages(['settings', 'schedules'], async (cursor, signal) =>
    unwrap(await http.GET('/schedules', { params: { query: { cursor } }, signal })),
  )
  return (
    <Panel
      about="A schedule calls an action at set times, with the key that made it."
      action={
        may('execute') && (
          <Opener label="New schedule" primary>
            {(close) => <NewSchedule onClose={close} />}
          </Opener>
        )
      }
    >
      <PagedTable
        label="Schedules"
        pages={pages}
        rowKey={({ schedule_id }) => schedule_id}
        empty={<Empty title="No schedules">Create one to call an action every night, or every minute.</Empty>}
        columns={[
          {
            title: 'Schedule',
            cell: ({ name, action, error }) => (
              <>
                {name && <Text>{name}</Text>}
                <To to={`/actions/${action}`}>{action}</To>
                {error && <Text c="red">{error.message}</Text>}
              </>
            ),
          },
          {
            title: 'Status',
            cell: ({ paused, error }) => <Status status={paused ? 'paused' : error ? 'error' : 'active'} />,
          },
          {
            title: 'When',
            minor: true,
            cell: ({ cron, timezone }) => (
              <>
                <code>{cron}</code> {timezone}
              </>
            ),
          },
          { title: 'Agent', minor: true, cell: ({ agent_id }) => agent_id },
          { title: 'Next', minor: true, cell: ({ next_run_at }) => <Time at={next_run_at} /> },
          {
            title: 'Last',
            minor: true,
            cell: ({ last_run_at: at, last_execution_id: id }) =>
              id ? (
                <To to={`/executions/${id}`}>
                  <Time at={at} />
                </To>
              ) : (
                <Time at={at} />
              ),
          },
          { title: 'Manage', right: true, cell: (schedule) => <Controls schedule={schedule} /> },
        ]}
      />
    </Panel>
  )
}

function Controls({
  schedule: { schedule_id: id, paused, agent_id, name, action },
}: {
  schedule: Schedule
}): ReactNode {
  const { http, may, me } = useSession()
  if (!may(agent_id === me.agent_id ? 'execute' : 'admin')) return null
  const request = { params: { path: { id } } }
  return (
    <Group gap={6} justify="flex-end">
      <ChangeButton
        label={paused ? 'Resume' : 'Pause'}
        run={async () => unwrap(await http.POST(paused ? '/schedules/{id}/resume' : '/schedules/{id}/pause', request))}
      />
      <ChangeButton
        label="Delete"
        color="red"
        confirm={`"${name ?? action}" never runs again. Its executions stay.`}
        done="Deleted."
        run={async () => unwrap(await http.DELETE('/schedules/{id}', request))}
      />
    </Group>
  )
}

function readInput(text: string): Schedule['input'] {
  try {
    return parseJson(text) as Schedule['input']
  } catch (error) {
    throw new Error(`The input is not JSON: ${(error as Error).message}`)
  }
}

function NewSchedule({ onClose }: { onClose(): void }): ReactNode {
  const { http } = useSession()
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions()
  const [form, set] = useSetState({ name: '', action: '', cron: '0 9 * * *', timezone: timeZone, input: '{}' })
  const create = useChange(async () => {
    unwrap(await http.POST('/schedules', { body: { ...form, name: form.name || null, input: readInput(form.input) } }))
  })
  const field = (name: keyof typeof form) => ({
    value: form[name],
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>) =>
      set({ [name]: target.value }),
  })
  return (
    <ChangeDialog title="New schedule" submit="Create" change={create} onClose={onClose}>
      <TextInput label="Name" data-autofocus {...field('name')} />
      <NativeSelect label="Action" required data={['', ...useActionNames()]} {...field('action')} />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <TextInput label="Cron" description="Minute, hour, day, month, weekday." required {...field('cron')} />
        <TextInput label="Time zone" description="Such as Europe/Paris." required {...field('timezone')} />
      </SimpleGrid>
      <Textarea
        label="Input"
        description="As JSON."
        rows={5}
        styles={{ input: { fontFamily: 'monospace' } }}
        {...field('input')}
      />
    </ChangeDialog>
  )
}
