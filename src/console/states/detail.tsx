import { Badge, Group, SimpleGrid, Stack, Text } from '@mantine/core'
import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useLocation } from 'react-router'
import { type components, unwrap } from '../../client/index.ts'
import { Json, JsonDiff } from '../ui/code.tsx'
import { useLive } from '../ui/live.tsx'
import { Page, Section } from '../ui/page.tsx'
import { Loaded } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { Paged, usePages } from '../ui/table.tsx'
import { Time, To } from '../ui/values.tsx'
import { Machine } from './machine.tsx'

type Transition = components['schemas']['Transition']

function History({ transitions }: { transitions: Transition[] }): ReactNode {
  let data: Transition['patch'] | undefined
  const versions = transitions.map((transition) => {
    const before = data
    data = { ...before, ...transition.patch }
    return { ...transition, before, after: data }
  })
  return (
    <Stack component="ol" m={0} p={0}>
      {versions.map(({ version, action, execution_id, caller_id, created_at, before, after }) => (
        <Stack component="li" key={version} gap={4}>
          <Group gap="xs">
            <Text fw={600}>Version {version}</Text>
            <Text>
              <To to={`/executions/${execution_id}`}>{action}</To>
            </Text>
            <Text c="dimmed">
              by {caller_id}, <Time at={created_at} />
            </Text>
          </Group>
          <JsonDiff before={before} after={after} />
        </Stack>
      ))}
    </Stack>
  )
}

/** Not the router's parameter, which reads a key's own `%2F` as a slash. */
function useStateKey(): string {
  const { pathname } = useLocation()
  return decodeURIComponent(pathname.replace(/^\/states\//, ''))
}

export default function StateDetail(): ReactNode {
  const { http } = useSession()
  const path = { state_key: useStateKey() }
  const state = useQuery({
    queryKey: ['state', path.state_key],
    queryFn: async () => unwrap(await http.GET('/states/{state_key}', { params: { path } })),
  })
  const history = usePages(['state', path.state_key, 'history'], async (cursor) =>
    unwrap(
      await http.GET('/states/{state_key}/transitions', { params: { path, query: { cursor: Number(cursor ?? 0) } } }),
    ),
  )
  const machines = useQuery({
    queryKey: ['state-machines'],
    queryFn: async () => unwrap(await http.GET('/state-machines')).items,
  })
  useLive(
    () => Promise.all([state.refetch(), history.refetch()]),
    ({ state_key }) => state_key === path.state_key,
  )
  const step = state.data?.state_data.step
  const present = typeof step === 'string' ? step : undefined
  const movers = history.data?.pages.flatMap(({ items }) => items.map(({ action }) => action))
  return (
    <Page
      title={path.state_key}
      back={{ to: '/states', label: 'States' }}
      badge={present && <Badge>{present}</Badge>}
      about={
        state.data && (
          <>
            Version {state.data.version}, changed <Time at={state.data.updated_at} />
          </>
        )
      }
    >
      <Loaded query={state}>
        {({ state_data }) => (
          <SimpleGrid cols={{ base: 1, md: 2 }} style={{ alignItems: 'start' }}>
            <Stack>
              <Section title="Steps">
                <Loaded query={{ ...machines, data: movers && machines.data }}>
                  {(all) => {
                    const moves = all
                      .filter(({ actions }) => actions.some((name) => movers?.includes(name)))
                      .flatMap((machine) => machine.moves)
                    return moves.length > 0 ? (
                      <Machine moves={moves} present={present} />
                    ) : (
                      <Text c="dimmed">No action that this key may see names a step for it.</Text>
                    )
                  }}
                </Loaded>
              </Section>
              <Section title="Data">
                <Json value={state_data} />
              </Section>
            </Stack>
            <Section title="History">
              <Paged pages={history} empty={<Text c="dimmed">It has none.</Text>}>
                {(transitions) => <History transitions={transitions} />}
              </Paged>
            </Section>
          </SimpleGrid>
        )}
      </Loaded>
    </Page>
  )
}
