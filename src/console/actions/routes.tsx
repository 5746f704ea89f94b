import { Code, Text } from '@mantine/core'
import { useQuery } from '@tanstack/react-query'
import { lazy, type ReactNode } from 'react'
import { Route, Routes } from 'react-router'
import { type Action, unwrap } from '../../client/index.ts'
import { TextFilter, useFilters } from '../ui/filters.tsx'
import { Page } from '../ui/page.tsx'
import { Empty, Loaded } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { type Column, DataTable } from '../ui/table.tsx'
import { To } from '../ui/values.tsx'
import { Traits } from './traits.tsx'

const ActionDetail = lazy(() => import('./detail.tsx'))

const columns: Column<Action>[] = [
  {
    title: 'Action',
    cell: ({ name }) => (
      <Text miw={170}>
        <To to={`/actions/${encodeURIComponent(name)}`}>{name}</To>
      </Text>
    ),
  },
  { title: 'What it does', minor: true, cell: ({ description }) => <Text lineClamp={2}>{description}</Text> },
  { title: 'Traits', cell: (action) => <Traits action={action} /> },
  { title: 'Version', minor: true, right: true, cell: ({ version }) => version },
]

function ActionList(): ReactNode {
  const { http } = useSession()
  const [{ search = '' }, setFilters] = useFilters('search')
  const query = useQuery({
    queryKey: ['actions', 'described'],
    queryFn: async () => unwrap(await http.GET('/actions', { params: { query: { show: 'all' } } })).items,
  })
  return (
    <Page title="Actions" about="The only ways in which an agent can change your database.">
      <TextFilter
        aria-label="Search"
        placeholder="Search"
        maw={320}
        value={search}
        onChange={(text) => setFilters({ search: text })}
      />
      <Loaded query={query}>
        {(actions) => {
          const found = actions.filter(({ name, description }) =>
            `${name} ${description}`.toLowerCase().includes(search.toLowerCase()),
          )
          if (found.length > 0)
            return <DataTable label="Actions" columns={columns} items={found} rowKey={({ name }) => name} />
          if (actions.length > 0)
            return <Empty title="No action matches">The search reads names and descriptions.</Empty>
          return (
            <Empty title="No actions that this key may see">
              Define one in <Code>actions/</Code>, and run <Code>acta deploy</Code>.
            </Empty>
          )
        }}
      </Loaded>
    </Page>
  )
}

export default function ActionsRoutes(): ReactNode {
  return (
    <Routes>
      <Route index element={<ActionList />} />
      <Route path=":name" element={<ActionDetail />} />
    </Routes>
  )
}
