import { Badge, Code } from '@mantine/core'
import { lazy, type ReactNode } from 'react'
import { Route, Routes } from 'react-router'
import { type components, unwrap } from '../../client/index.ts'
import { TextFilter, useFilters } from '../ui/filters.tsx'
import { Page } from '../ui/page.tsx'
import { Empty } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { type Column, PagedTable, usePages } from '../ui/table.tsx'
import { Time, To } from '../ui/values.tsx'

const StateDetail = lazy(() => import('./detail.tsx'))

const linkTo = (key: string): ReactNode => <To to={`/states/${encodeURIComponent(key)}`}>{key}</To>

const columns: Column<components['schemas']['StateSummary']>[] = [
  { title: 'Key', cell: ({ state_key }) => linkTo(state_key) },
  { title: 'Step', cell: ({ step }) => step && <Badge color="gray">{step}</Badge> },
  { title: 'Version', minor: true, right: true, cell: ({ version }) => version },
  { title: 'Changed', right: true, cell: ({ updated_at }) => <Time at={updated_at} /> },
]

function StateList(): ReactNode {
  const { http, may } = useSession()
  const [{ prefix }, setFilters] = useFilters('prefix')
  const pages = usePages(
    ['states', prefix],
    async (cursor, signal) => unwrap(await http.GET('/states', { params: { query: { prefix, cursor } }, signal })),
    { enabled: may('read') },
  )
  const empty = prefix ? (
    <Empty title="No key begins like that">Capitals count.</Empty>
  ) : (
    <Empty title="No states yet">
      One appears when an action that declares <Code>state</Code> succeeds.
    </Empty>
  )
  return (
    <Page title="States" about="Where each order, loan or case stands, and how it got there.">
      <TextFilter
        aria-label="Key begins with"
        placeholder="Key begins with"
        maw={320}
        value={prefix}
        onChange={(text) => setFilters({ prefix: text })}
      />
      {may('read') ? (
        <PagedTable
          label="States"
          pages={pages}
          columns={columns}
          rowKey={({ state_key }) => state_key}
          empty={empty}
        />
      ) : (
        <Empty title="Listing states needs the read scope">
          {prefix ? <>Open {linkTo(prefix)}</> : 'Type the whole key of a state that this agent has moved.'}
        </Empty>
      )}
    </Page>
  )
}

export default function StatesRoutes(): ReactNode {
  return (
    <Routes>
      <Route index element={<StateList />} />
      <Route path="*" element={<StateDetail />} />
    </Routes>
  )
}
