import { Group, NativeSelect } from '@mantine/core'
import { type ReactNode, useState } from 'react'
import { unwrap } from '../../client/index.ts'
import { DialogButton } from '../ui/dialog-button.tsx'
import { TextFilter, useFilters } from '../ui/filters.tsx'
import { Page } from '../ui/page.tsx'
import { ProjectSelect } from '../ui/projects.tsx'
import { Empty } from '../ui/query-states.tsx'
import type { Schemas } from '../ui/schemas.ts'
import { useSession } from '../ui/session.ts'
import { type Column, PagedTable, usePages } from '../ui/table.tsx'
import { Prose, Time, To } from '../ui/values.tsx'
import { Audience } from './audience.tsx'
import { Controls } from './controls.tsx'
import { MemoryForm } from './form.tsx'

type Row = Pick<
  Schemas['Memory'],
  'memory_id' | 'content' | 'agent_id' | 'visibility' | 'project_id' | 'created_at'
> & { record_type: string }

const statuses = [
  { value: 'active', label: 'In use' },
  { value: 'archived', label: 'Archived' },
  { value: 'deleted', label: 'Forgotten' },
] as const

const columns: Column<Row>[] = [
  {
    title: 'Memory',
    cell: (row) => (
      <Prose lines={3}>
        <To to={`/memory/${row.memory_id}`}>{row.content.slice(0, 400)}</To>
      </Prose>
    ),
  },
  { title: 'Type', minor: true, cell: (row) => row.record_type },
  { title: 'Author', minor: true, cell: (row) => row.agent_id },
  { title: 'Seen by', cell: (row) => <Audience {...row} /> },
  { title: 'Stored', minor: true, right: true, cell: (row) => <Time at={row.created_at} /> },
]

/** A forgotten memory has no page. */
const forgottenColumns: Column<Row>[] = [
  { title: 'Forgotten memory', cell: (row) => <Prose lines={3}>{row.content.slice(0, 400)}</Prose> },
  ...columns.slice(1, -1),
  { title: 'Change', cell: (row) => <Controls memory={row as Schemas['Memory']} /> },
]

export function MemoryList(): ReactNode {
  const { http, may } = useSession()
  const [{ project_id, status: wanted }, setFilters] = useFilters('project_id', 'status')
  // Kept out of the address, which a reload would send to a proxy's log.
  const [query, setQuery] = useState('')
  const status = statuses.find(({ value }) => value === wanted && !query)?.value ?? 'active'
  const pages = usePages<Row>(['memories', query, project_id, status], async (cursor, signal) => {
    if (!query)
      return unwrap(await http.GET('/memories', { params: { query: { project_id, status, cursor } }, signal }))
    return {
      ...unwrap(await http.POST('/memories/search', { body: { query, project_id, limit: 30 }, signal })),
      next_cursor: null,
    }
  })
  return (
    <Page
      title="Memory"
      about="What agents have stored, as far as this key's agent may see it."
      actions={may('execute') && <DialogButton label="New memory" dialog={(close) => <MemoryForm onClose={close} />} />}
    >
      <Group gap="xs" align="flex-end">
        <TextFilter label="Search" type="search" flex="1 1 16rem" value={query} onChange={setQuery} />
        <ProjectSelect
          none="Any"
          value={project_id ?? ''}
          onChange={(event) => setFilters({ project_id: event.currentTarget.value })}
        />
        <NativeSelect
          label="Show"
          data={statuses}
          disabled={Boolean(query)}
          value={status}
          onChange={(event) => setFilters({ status: event.currentTarget.value })}
        />
      </Group>
      <PagedTable
        label="Memories"
        pages={pages}
        columns={status === 'deleted' ? forgottenColumns : columns}
        rowKey={(row) => row.memory_id}
        empty={
          <Empty title={query ? 'Nothing matches' : 'No memories here'}>
            Agents store findings, decisions and policies, for themselves, a project or everyone.
          </Empty>
        }
      />
    </Page>
  )
}
