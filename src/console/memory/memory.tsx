import { Stack, Text } from '@mantine/core'
import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useParams } from 'react-router'
import { unwrap } from '../../client/index.ts'
import { Json, TextDiff } from '../ui/code.tsx'
import { Facts, Page, Section } from '../ui/page.tsx'
import { Loaded } from '../ui/query-states.tsx'
import type { Schemas } from '../ui/schemas.ts'
import { useSession } from '../ui/session.ts'
import { Paged, usePages } from '../ui/table.tsx'
import { Id, Prose, Status, Time } from '../ui/values.tsx'
import { Audience } from './audience.tsx'
import { Controls } from './controls.tsx'

type Memory = Schemas['Memory']

export function MemoryPage(): ReactNode {
  const { http } = useSession()
  const { id = '' } = useParams()
  const query = useQuery({
    queryKey: ['memory', id],
    queryFn: async () => unwrap(await http.GET('/memories/{id}', { params: { path: { id } } })),
  })
  const { data } = query
  const standing = data?.archived_at && 'archived'
  return (
    <Page
      title="Memory"
      back={{ to: '/memory', label: 'All memories' }}
      badge={standing && <Status status={standing} />}
      actions={data && <Controls memory={data} />}
    >
      <Loaded query={query}>
        {(memory) => (
          <>
            <Section title="Text">
              <Stack>
                <Prose>{memory.content}</Prose>
                <Facts
                  facts={{
                    Author: memory.agent_id,
                    'Seen by': <Audience {...memory} />,
                    Type: `${memory.record_type}, ${memory.kind}`,
                    Importance: memory.importance,
                    Source: memory.source,
                    'Piece of': memory.document_id && (
                      <Id id={memory.document_id} to={`/memory/${memory.document_id}`} />
                    ),
                    Stored: <Time at={memory.created_at} />,
                    Version: memory.version,
                  }}
                />
                {Object.keys(memory.metadata).length > 0 && <Json value={memory.metadata} />}
              </Stack>
            </Section>
            {memory.version > 1 && <History memory={memory} />}
          </>
        )}
      </Loaded>
    </Page>
  )
}

function History({ memory }: { memory: Memory }): ReactNode {
  const { http } = useSession()
  const id = memory.memory_id
  const pages = usePages(['memory history', id], async (cursor) =>
    unwrap(
      await http.GET('/memories/{id}/history', {
        params: { path: { id }, query: { cursor } },
      }),
    ),
  )
  return (
    <Section title="History">
      <Paged pages={pages} empty={<Text c="dimmed">Its earlier versions were not shared with this agent.</Text>}>
        {(versions) => (
          <Stack>
            {versions.map((past) => (
              <div key={past.version}>
                <Text size="xs" c="dimmed" mb={4}>
                  Version {past.version} ({past.visibility}), replaced <Time at={past.replaced_at} />
                </Text>
                <TextDiff
                  before={past.content}
                  after={(versions.find(({ version }) => version === past.version + 1) ?? memory).content}
                />
              </div>
            ))}
          </Stack>
        )}
      </Paged>
    </Section>
  )
}
