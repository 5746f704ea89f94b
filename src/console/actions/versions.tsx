import { NativeSelect, Stack, Text } from '@mantine/core'
import { type UseQueryResult, useQuery } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import { type Action, type components, unwrap } from '../../client/index.ts'
import { CodeBlock, Json, JsonDiff, TextDiff } from '../ui/code.tsx'
import { Section } from '../ui/page.tsx'
import { Loaded } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { Paged, usePages } from '../ui/table.tsx'
import { Time } from '../ui/values.tsx'

type Version = components['schemas']['ActionVersion']

function useVersion(name: string, version: number): UseQueryResult<Version> {
  const { http } = useSession()
  return useQuery({
    queryKey: ['action', name, 'version', version],
    queryFn: async () =>
      unwrap(await http.GET('/actions/{name}/versions/{version}', { params: { path: { name, version } } })),
  })
}

export function Sql({ action }: { action: Action }): ReactNode {
  return <Loaded query={useVersion(action.name, action.version)}>{({ sql }) => <CodeBlock text={sql} />}</Loaded>
}

function Difference({ name, after }: { name: string; after: Version }): ReactNode {
  const isFirst = after.version === 1
  return (
    <Loaded query={useVersion(name, Math.max(1, after.version - 1))}>
      {(before) => (
        <>
          <Text c="dimmed">
            Deployed <Time at={after.created_at} />.{' '}
            {isFirst ? 'It is the first.' : `Compared with version ${before.version}.`}
          </Text>
          <Section title="SQL">
            {isFirst ? <CodeBlock text={after.sql} /> : <TextDiff before={before.sql} after={after.sql} />}
          </Section>
          <Section title="Definition">
            {isFirst ? (
              <Json value={after.definition} />
            ) : (
              <JsonDiff before={before.definition} after={after.definition} />
            )}
          </Section>
        </>
      )}
    </Loaded>
  )
}

export function Versions({ action: { name, version } }: { action: Action }): ReactNode {
  const { http } = useSession()
  const [chosen, choose] = useState(version)
  const pages = usePages(['action', name, 'versions'], async (cursor) =>
    unwrap(
      await http.GET('/actions/{name}/versions', {
        params: { path: { name }, query: { cursor: cursor ? Number(cursor) : undefined } },
      }),
    ),
  )
  return (
    <Stack>
      <Paged pages={pages} empty={null}>
        {(items) => (
          <NativeSelect
            label="Version"
            w={200}
            value={chosen}
            data={items.map((item) => ({
              value: String(item.version),
              label: `${item.version}${item.version === version ? ' (current)' : ''}`,
            }))}
            onChange={({ currentTarget }) => choose(Number(currentTarget.value))}
          />
        )}
      </Paged>
      <Loaded query={useVersion(name, chosen)}>{(after) => <Difference name={name} after={after} />}</Loaded>
    </Stack>
  )
}
