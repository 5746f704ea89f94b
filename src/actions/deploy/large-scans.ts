import { UserError } from '../../base/user-error.ts'
import { describeTable, type Table } from './table-indexes.ts'
import type { Transaction } from './transaction.ts'

const largeTableRows = 10_000

/** With these, a plan that still reads a whole table has no index to use, whatever the statistics favour today. */
export const preferIndexes: string[] = [
  ...['enable_seqscan', 'enable_hashjoin', 'enable_mergejoin', 'jit'].map((setting) => `set local ${setting} = off`),
  // Where a join must scan one of its tables, this makes it the smaller one.
  'set local cpu_tuple_cost = 10',
]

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
  const nodes = flatten(plan)
  const tableOf = (node: PlanNode): Promise<Table> => describeTable(trx, node.Schema, node['Relation Name'])

  for (const { subject, scans } of findScans(nodes)) {
    let rows = 0
    for (const scan of scans) rows += rowsRead(scan, await tableOf(scan))
    if (rows < largeTableRows) continue
    const table = await tableOf(subject)
    throw new UserError(
      `This must scan all of ${table.name}, about ${Math.round(rows).toLocaleString('en-US')} rows, because no index serves it. ` +
        `${advise(scans[0] as PlanNode, nodes, table)} Or allow the scan with the step's option { scan: true }.`,
    )
  }
}

/** The scans of each changed table, over all its partitions, and each filtered scan of a table that is only read. */
function findScans(nodes: PlanNode[]): { subject: PlanNode; scans: PlanNode[] }[] {
  const scans = nodes.filter((node) => /^(Seq|Index|Index Only|Bitmap Heap) Scan$/.test(node['Node Type']))
  const changed = nodes
    .filter(({ Operation = '' }) => ['Update', 'Delete', 'Merge'].includes(Operation))
    .map((subject) => {
      const targets = [subject, ...(subject['Target Tables'] ?? [])].map(({ Alias }) => Alias)
      return { subject, scans: scans.filter(({ Alias }) => targets.includes(Alias)) }
    })
  // `order by … limit` walks an index only until it has enough rows.
  const stopEarly = nodes
    .filter((node) => node['Node Type'] === 'Limit')
    .flatMap(({ Plans = [] }) => Plans.flatMap((node) => (node['Node Type'] === 'LockRows' ? node.Plans : node)))
    .filter((node) => node?.['Index Name'])
  const read = scans.filter((scan) => scan.Filter && !stopEarly.includes(scan))
  return [...changed, ...read.map((subject) => ({ subject, scans: [subject] }))]
}

const indexScansOf = (scan: PlanNode): PlanNode[] =>
  scan['Index Name']
    ? [scan]
    : (scan.Plans ?? []).filter((node) => node['Node Type'].startsWith('Bitmap')).flatMap(indexScansOf)

/** The rows that a scan passes over, or 0 if an index leads it to those that it wants. */
function rowsRead(scan: PlanNode, table: Table): number {
  const byIndex = indexScansOf(scan).map((node) => {
    const index = table.indexes.find(({ name }) => name === node['Index Name'])
    const condition = node['Index Cond']
    if (!index) return 0
    if (!condition)
      return index.predicate && !filtersBeyond(index.predicate, scan) ? 0 : (index.partialRows ?? table.rows)
    const isLed = !index.firstColumn || index.skips || keysIn(condition, scan).includes(index.firstColumn)
    return isLed ? 0 : (index.partialRows ?? table.rows)
  })
  return Math.min(table.rows, ...byIndex)
}

/** The filter of a changed table may repeat its index's predicate, which then serves it alone. */
function filtersBeyond(predicate: string, scan: PlanNode): boolean {
  const named: string[] = predicate.match(new RegExp(identifier, 'g')) ?? []
  return keysIn(scan.Filter ?? '', scan).some((key) => !named.includes(key.replace(/^\w+\((.*)\)$/, '$1')))
}

const identifier = String.raw`(?:"(?:[^"]|"")+"|\w+)`
/** `t.email`, or a function of it alone: `lower(t.email)`, `lower((t.email)::text)`. */
const keyPattern = new RegExp(
  String.raw`(\w+)\(\(?(${identifier})\.(${identifier})(?:\)::[\w ]+)?\)|(${identifier})\.(${identifier})`,
  'g',
)

function keysIn(conditions: string, { Alias }: PlanNode): string[] {
  const matches = [...conditions.replace(/'[^']*'/g, '').matchAll(keyPattern)]
  const keys = matches.flatMap(([, call, callTable, argument, table, column]) => {
    if (![Alias, `"${Alias}"`].includes(callTable ?? table)) return []
    return call ? `${call}(${argument})` : (column as string)
  })
  return [...new Set(keys)]
}

/** Suggests indexes from the scan's own conditions, or else from those that join it. */
function advise(scan: PlanNode, plan: PlanNode[], { name, indexes }: Table): string {
  const own = [scan.Filter, ...indexScansOf(scan).map((node) => node['Index Cond'])].join(' ').trim()
  const conditions = own || plan.flatMap((node) => [node['Join Filter'], node['Index Cond'], node.Filter]).join(' ')
  const keys = keysIn(conditions, scan)
  if (keys.length === 0) return 'Filter on an indexed column.'
  const missing = keys.filter(
    (key) => !indexes.some((index) => index.firstColumn === key && index.partialRows === null),
  )
  if (missing.length === 0) {
    return (
      `This condition cannot use the index on ${keys.join(', ')}. Compare the bare column, by = or a range, ` +
      'with a value of its own type: z.int() for an integer and z.uuid() for a uuid.'
    )
  }
  const lists = conditions.includes(' OR ') ? missing : [missing.join(', ')]
  return `Add one: ${lists.map((list) => `create index on ${name} (${list});`).join(' ')}`
}
