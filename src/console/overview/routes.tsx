import { SegmentedControl } from '@mantine/core'
import { keepPreviousData, useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { unwrap } from '../../client/index.ts'
import { useFilters } from '../ui/filters.tsx'
import { Page } from '../ui/page.tsx'
import { Empty, Loaded } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { To } from '../ui/values.tsx'
import { Charts } from './charts.tsx'
import { Introduction } from './introduction.tsx'
import { OwnWork } from './own-work.tsx'
import { Rankings } from './rankings.tsx'
import { Totals } from './totals.tsx'

const ranges = {
  '15m': { minutes: 15, interval: 'minute' },
  '1h': { minutes: 60, interval: 'minute' },
  '24h': { minutes: 1440, interval: 'hour' },
  '7d': { minutes: 7 * 1440, interval: 'hour' },
  '30d': { minutes: 30 * 1440, interval: 'day' },
} as const

type RangeName = keyof typeof ranges

const about = 'Agents change your database only through declared actions. Acta checks, runs and records each call.'

export default function OverviewRoutes(): ReactNode {
  const mayRead = useSession().may('read')
  const [{ range: given = '' }, setFilters] = useFilters('range')
  const range = Object.hasOwn(ranges, given) ? (given as RangeName) : '15m'
  const picker = (
    <SegmentedControl
      size="xs"
      aria-label="Range"
      data={Object.keys(ranges)}
      value={range}
      onChange={(chosen) => setFilters({ range: chosen })}
    />
  )
  return (
    <Page title="Overview" about={about} actions={mayRead && picker}>
      <Introduction />
      {mayRead ? <Statistics range={range} /> : <OwnWork />}
    </Page>
  )
}

function Statistics({ range }: { range: RangeName }): ReactNode {
  const { http } = useSession()
  const stats = useQuery({
    queryKey: ['stats', range],
    async queryFn({ signal }) {
      const { minutes, interval } = ranges[range]
      const from = new Date(Date.now() - minutes * 60_000).toISOString()
      return { interval, ...unwrap(await http.GET('/stats', { params: { query: { from, interval } }, signal })) }
    },
    placeholderData: keepPreviousData,
    refetchInterval: 5000,
  })
  return (
    <Loaded query={stats}>
      {(data) => (
        <>
          <Totals stats={data} />
          {data.total.count === 0 && data.series?.every(({ backlog }) => backlog === 0) ? (
            <Empty title="Nothing has finished in this range">
              Choose a longer one, or <To to="/actions">run an action</To>.
            </Empty>
          ) : (
            <>
              <Charts series={data.series ?? []} interval={data.interval} />
              <Rankings actions={data.actions} />
            </>
          )}
        </>
      )}
    </Loaded>
  )
}
