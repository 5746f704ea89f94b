import { sql } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import type { Transaction } from './transaction.ts'

const largeTableRows = 10_000

/** With these, a plan that still reads a whole table has no index to use, whatever the statistics favour today. */
export const preferIndexes: string[] = ['enable_seqscan', 'enable_hashjoin', 'enable_mergejoin', 'jit'].map(
  (setting) => `set local ${setting} = off`,
)

/** A node of `explain (verbose, format json)`. */
export interface PlanNode {
  'Node Type': string
  Operation?: string
  Schema?: string
  'Relation Name'?: string
  Alias?: string
  /** The partitions that an update or delete changes. */
  'Target Tables'?: { Alias: string }[]
  'Index Name'?: string
  'Index Cond'?: string
  Filter?: string
  'Join Filter'?: string
  Plans?: PlanNode[]
}

const flatten = (node: PlanNode): PlanNode[] => [node, ...(node.Plans ?? []).flatMap(flatten)]

export async function refuseLargeScans(trx: Transaction, plan: PlanNode): Promise<void> {
  for (const change of flatten(plan).filter(({ Operation }) => Operation === 'Update' || Operation === 'Delete')) {
    const below = flatten(change).slice(1)
    const targets = [change, ...(change['Target Tables'] ?? [])].map(({ Alias }) => Alias)
    const scans = below.filter((node) => targets.includes(node.Alias) && hasNoIndexCondition(node))
    let rows = 0
    for (const scan of scans) rows += (await measure(trx, scan)).rows
    if (rows < largeTableRows) continue
    const { name } = await measure(trx, change)
    const indexes = suggestIndexes(scans[0] as PlanNode, below).map((keys) => `create index on ${name} (${keys});`)
    throw new UserError(
      `This must scan all of ${name}, about ${Math.round(rows).toLocaleString('en-US')} rows, because no index serves it. ` +
        `${indexes.length > 0 ? `Add one: ${indexes.join(' ')}` : 'Filter on an indexed column.'} ` +
        'Or allow the scan: step.run(statement, { scan: true }).',
    )
  }
}

const hasNoIndexCondition = (node: PlanNode): boolean =>
  ['Seq Scan', 'Index Scan'].includes(node['Node Type']) && !node['Index Cond']

/**
 * The rows that a scan reads, as the planner reckons them: today's pages, at the density last measured or, if there is
 * none, at the one that the column types suggest. A partial index serves by its predicate alone, and counts as none.
 */
async function measure(trx: Transaction, node: PlanNode): Promise<{ name: string; rows: number }> {
  const { rows } = await sql<{ name: string; rows: number }>`
    select format('%I.%I', n.nspname, c.relname) as name,
      case when exists (
        select from pg_index i join pg_class ic on ic.oid = i.indexrelid
        where i.indrelid = c.oid and ic.relname = ${node['Index Name'] ?? null} and i.indpred is not null
      ) then 0 else pg_relation_size(c.oid) / page.bytes * case
        when c.reltuples > 0 and c.relpages > 0 then c.reltuples / c.relpages
        else page.bytes / (
          select 28 + sum(case when attlen > 0 then attlen else 32 end)
          from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped)
      end end::float8 as rows
    from pg_class c join pg_namespace n on n.oid = c.relnamespace,
      (select current_setting('block_size')::float8) page (bytes)
    where n.nspname = ${node.Schema} and c.relname = ${node['Relation Name']}`.execute(trx)
  return rows[0] as { name: string; rows: number }
}

const identifier = String.raw`(?:"(?:[^"]|"")+"|\w+)`
/** `t.email`, or a function of it alone: `lower(t.email)`, `lower((t.email)::text)`. */
const keyPattern = new RegExp(
  String.raw`(\w+)\(\(?(${identifier})\.(${identifier})(?:\)::[\w ]+)?\)|(${identifier})\.(${identifier})`,
  'g',
)

/** The key list of each index to create, from the scan's own filter, or else from the conditions that join it. */
function suggestIndexes(scan: PlanNode, plan: PlanNode[]): string[] {
  const joins = plan.flatMap((node) => [node['Join Filter'], node['Index Cond'], node.Filter]).join(' ')
  const conditions = (scan.Filter ?? joins).replace(/'[^']*'/g, '')
  const keys = [...conditions.matchAll(keyPattern)].flatMap(([, call, callTable, argument, table, column]) => {
    if (![scan.Alias, `"${scan.Alias}"`].includes(callTable ?? table)) return []
    return call ? `${call}(${argument})` : (column as string)
  })
  const distinct = [...new Set(keys)]
  return distinct.length === 0 || conditions.includes(' OR ') ? distinct : [distinct.join(', ')]
}
