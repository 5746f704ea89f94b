import { type RawBuilder, sql } from 'kysely'
import { type ActionKind, actionKinds } from '../../actions/action-version.ts'
import { invalidInput } from '../../base/errors.ts'
import type { Database } from '../../db/database.ts'
import { countWorkers, measureQueue, queueStates } from '../../db/diagnostics.ts'
import { figuresOf, type Sums, sums } from './figures.ts'
import { cover, type Period, type PeriodName, type Range, widen, widenToSteps } from './range.ts'
import type { Stats, StatsQuery } from './schema.ts'

/** Of one action, of one kind, or with neither of all. */
type Group = Sums & { name: string | null; kind: ActionKind | null; latest: [kind: ActionKind, target_ms: number] }

const defaultRangeMs = 24 * 3600_000

const iso = (time: number): string => new Date(time).toISOString()
const milliseconds = (value: RawBuilder<unknown>): RawBuilder<number> => sql`round(1000 * date_part('epoch', ${value}))`

export async function readStats(database: Database, tenantId: string, query: StatsQuery): Promise<Stats> {
  const periods = await database.asEngine(sql<Period & { now: number }>`
    select period, ${milliseconds(sql`length`)} as ms, ${milliseconds(sql`now() - kept`)} as kept_since,
      ${milliseconds(sql`now()`)} as now
    from acta.stats_periods order by length`)
  const to = query.to ? Date.parse(query.to) : (periods[0]?.now as number)
  const asked = { from: query.from ? Date.parse(query.from) : to - defaultRangeMs, to }
  if (asked.from >= to) throw invalidInput([{ path: 'from', message: `Must be before to, which is ${iso(to)}.` }])
  const step = periods.find(({ period }) => period === query.interval)
  const range = step ? widenToSteps(asked, step) : widen(asked, periods)

  const [groups, series, queue, workers] = await Promise.all([
    database.asTenant(tenantId, groupsIn(cover(range, periods), query.action)),
    step ? readSeries(database, tenantId, range, step, query.action) : null,
    measureQueue(database, tenantId),
    countWorkers(database),
  ])
  const ofKind = (wanted: ActionKind | null): Group | undefined =>
    groups.find(({ name, kind }) => !name && kind === wanted)
  const inState = new Map(queue.map((row) => [row.state, row]))
  return {
    from: iso(range.from),
    to: iso(range.to),
    total: figuresOf(ofKind(null)),
    kinds: Object.fromEntries(actionKinds.map((kind) => [kind, figuresOf(ofKind(kind))])) as Stats['kinds'],
    actions: groups.flatMap(({ name, latest: [kind, target_ms], ...counts }) =>
      name ? { action: name, kind, target_ms, ...figuresOf(counts) } : [],
    ),
    series,
    backlog: Object.fromEntries(
      queueStates.map((state) => [state, inState.get(state)?.depth ?? 0]),
    ) as Stats['backlog'],
    oldest_ready_seconds: inState.get('ready')?.oldest_age_seconds ?? null,
    workers,
  }
}

function within(period: PeriodName, { from, to }: Range): RawBuilder<boolean> {
  return sql`period = ${period} and starts_at >= to_timestamp(${from / 1000}) and starts_at < to_timestamp(${to / 1000})`
}

function ofAction(action: string | undefined): RawBuilder<boolean> {
  return action ? sql`action_id = any (array(select action_id from acta.actions where name = ${action}))` : sql`true`
}

function groupsIn(pieces: (Range & { period: PeriodName })[], action: string | undefined): RawBuilder<Group> {
  const rows = pieces.map((piece) => sql`select * from acta.stats where ${within(piece.period, piece)}`)
  return sql`
    select name, kind, json_agg(json_build_array(kind, target_ms) order by action_id desc) -> 0 as latest, ${sums}
    from (
      select action_id, ${sums} from (${sql.join(rows, sql` union all `)}) covered where ${ofAction(action)} group by 1
    ) versions, acta.action_target(action_id)
    group by grouping sets (name, kind, ()) having count(*) > 0 order by name collate "C"`
}

async function readSeries(
  database: Database,
  tenantId: string,
  range: Range,
  { period, ms }: Period,
  action: string | undefined,
): Promise<Stats['series']> {
  const rows = await database.asTenant(
    tenantId,
    sql<Sums & { start: number; peak: number | null }>`
      select ${milliseconds(sql`starts_at`)} as start, *
      from (select starts_at, ${sums} from acta.stats where ${within(period, range)} and ${ofAction(action)} group by 1) counts
      full join (select starts_at, peak from acta.backlog_peaks where ${within(period, range)}) peaks using (starts_at)`,
  )
  const byStart = new Map(rows.map((row) => [row.start, row]))
  return Array.from({ length: (range.to - range.from) / ms }, (_, index) => {
    const start = range.from + index * ms
    const row = byStart.get(start)
    return { starts_at: iso(start), ...figuresOf(row?.histogram ? row : undefined), backlog: row?.peak ?? 0 }
  })
}
