import {
  type A_Expr,
  type CommonTableExpr,
  type FuncCall,
  type InsertStmt,
  type LockStmt,
  type MergeStmt,
  type Node,
  parseSync,
  type RangeVar,
  type SelectStmt,
  type TypeName,
  type UpdateStmt,
  type WithClause,
} from 'libpg-query'
import { UserError } from '../../base/user-error.ts'
import type { Privilege } from '../language/define-action.ts'
import { quoteName } from './code.ts'
import { ignoresRows } from './ignores-rows.ts'

export interface QualifiedName {
  schema: string | undefined
  name: string
}

/** What a statement's own text shows. What lies behind its names is for the live schema to say. */
export interface Analysis {
  /** A utility statement has no plan and gives no rows. */
  kind: 'select' | 'change' | 'utility'
  writes: boolean
  locks: boolean
  atMostOneRow: boolean
  /** Whether the statement itself, apart from its with clause, updates, deletes or merges. */
  altersRows: boolean
  /** Whether it is an insert that updates on a conflict. */
  upserts: boolean
  /** The entries of its with clause that do either. */
  alteringCtes: CommonTableExpr[]
  /** The table of an update or delete whose where clause is missing, or does not tell rows apart. */
  unfiltered?: string
  /** `name` is quoted, as to_regclass takes it. */
  relations: { name: string; privilege: Privilege }[]
  functions: QualifiedName[]
  operators: string[]
  schemas: string[]
}

const alterations = ['UpdateStmt', 'DeleteStmt', 'MergeStmt']
const changes = ['InsertStmt', ...alterations]
const utilities = ['CallStmt', 'DoStmt', 'LockStmt', 'NotifyStmt', 'VariableSetStmt']

export function parseStatement(text: string): Node {
  try {
    return parseSync(text).stmts?.[0]?.stmt as Node
  } catch (error) {
    const { message } = error as Error
    // The marks of other tools' parameters: :id, {{id}} and ?.
    const fix = /near "[:{?]"$/.test(message) ? ` To use the action's input, write \${input.field}.` : ''
    throw new UserError(`${message}.${fix}`)
  }
}

export function analyse(text: string): Analysis {
  const root = parseStatement(text)
  const type = Object.keys(root)[0] as string
  if (type !== 'SelectStmt' && !changes.includes(type) && !utilities.includes(type)) {
    throw new UserError(
      'An action cannot run this kind of statement. ' +
        'Use select, insert, update, delete, merge, call, do, lock, notify or set local.',
    )
  }
  if ('VariableSetStmt' in root && !root.VariableSetStmt.is_local) {
    throw new UserError('A setting must end with the action. Write set local.')
  }
  const analysis: Analysis = {
    kind: type === 'SelectStmt' ? 'select' : changes.includes(type) ? 'change' : 'utility',
    writes: ['CallStmt', 'DoStmt', 'NotifyStmt'].includes(type),
    locks: false,
    atMostOneRow: givesAtMostOneRow(root),
    altersRows: alterations.includes(type),
    upserts: isUpsert(root),
    alteringCtes: [],
    relations: [],
    functions: [],
    operators: [],
    schemas: [],
  }
  walk(root, [], analysis)
  return analysis
}

export const isUpsert = (query: Node): boolean =>
  'InsertStmt' in query && query.InsertStmt.onConflictClause?.action === 'ONCONFLICT_UPDATE'

function givesAtMostOneRow(root: Node): boolean {
  const select = 'InsertStmt' in root ? root.InsertStmt.selectStmt : root
  if (!select) return true
  if (!('SelectStmt' in select)) return false
  const { valuesLists, limitCount, limitOption, fromClause, targetList } = select.SelectStmt
  const limit = limitCount && 'A_Const' in limitCount ? limitCount.A_Const.ival?.ival : undefined
  if (limit === 1 && limitOption === 'LIMIT_OPTION_COUNT') return true
  // Any function may return a set, also in the one row of an insert.
  const row = fromClause ? undefined : valuesLists?.length === 1 ? valuesLists : targetList
  return row !== undefined && !JSON.stringify(row).includes('"FuncCall"')
}

/** `ctes` are the names that mean a common table expression here, and not a table. */
function walk(node: unknown, ctes: string[], found: Analysis): void {
  if (typeof node !== 'object' || node === null) return
  const { withClause, lockedRels: _, ...children } = node as { withClause?: WithClause; lockedRels?: unknown }
  const visible = withClause ? walkWith(withClause, ctes, found) : ctes
  for (const [key, child] of Object.entries(children)) {
    visit(key, child, visible, found)
    walk(child, visible, found)
  }
}

function walkWith({ ctes: list = [], recursive }: WithClause, outer: string[], found: Analysis): string[] {
  const ctes = list.map((item) => (item as { CommonTableExpr: CommonTableExpr }).CommonTableExpr)
  const names = ctes.map(({ ctename }) => ctename as string)
  for (const [index, cte] of ctes.entries()) {
    const query = cte.ctequery as Node
    if (alterations.some((type) => type in query) || isUpsert(query)) found.alteringCtes.push(cte)
    walk(cte.ctequery, [...outer, ...(recursive ? names : names.slice(0, index))], found)
  }
  return [...outer, ...names]
}

function visit(key: string, node: unknown, ctes: string[], found: Analysis): void {
  const need = (table: RangeVar | undefined, ...privileges: Privilege[]): void => {
    const name = [table?.schemaname ?? [], table?.relname ?? []].flat().map(quoteName).join('.')
    for (const privilege of privileges) found.relations.push({ name, privilege })
  }
  const isTable = (table: RangeVar): boolean => Boolean(table.schemaname) || !ctes.includes(table.relname as string)
  if (changes.includes(key)) found.writes = true

  switch (key) {
    case 'RangeVar':
      if (isTable(node as RangeVar)) need(node as RangeVar, 'select')
      break
    case 'InsertStmt': {
      const { relation, onConflictClause, returningClause } = node as InsertStmt
      need(relation, 'insert')
      if (returningClause || onConflictClause?.infer) need(relation, 'select')
      if (onConflictClause?.action === 'ONCONFLICT_UPDATE') need(relation, 'update')
      break
    }
    case 'UpdateStmt':
    case 'DeleteStmt': {
      const { relation, whereClause } = node as UpdateStmt
      need(relation, 'select', key === 'UpdateStmt' ? 'update' : 'delete')
      if (!whereClause || ignoresRows(whereClause)) found.unfiltered = relation?.relname
      break
    }
    case 'MergeStmt': {
      const { relation, mergeWhenClauses = [] } = node as MergeStmt
      const commands = mergeWhenClauses.map((item) => 'MergeWhenClause' in item && item.MergeWhenClause.commandType)
      const used = (['insert', 'update', 'delete'] as const).filter((privilege) =>
        commands.some((command) => command === `CMD_${privilege.toUpperCase()}`),
      )
      need(relation, 'select', ...used)
      break
    }
    case 'LockStmt':
      found.locks = true
      for (const table of tablesIn((node as LockStmt).relations)) need(table, 'update')
      break
    case 'SelectStmt': {
      const select = node as SelectStmt
      const own = (select.withClause?.ctes ?? []).map((cte) => 'CommonTableExpr' in cte && cte.CommonTableExpr.ctename)
      found.locks ||= select.lockingClause !== undefined
      for (const table of lockedTables(select)) {
        if (isTable(table) && !own.includes(table.relname)) need(table, 'update')
      }
      break
    }
    case 'intoClause':
      throw new UserError('select … into makes a table. To keep a result, write const row = step.one(sql`select …`).')
    case 'FuncCall':
    case 'funccall':
      visitCall(node as FuncCall, found)
      break
    case 'A_Expr':
      found.operators.push(qualified((node as A_Expr).name).name)
      break
    case 'typeName':
      found.schemas.push(qualified((node as TypeName).names).schema ?? 'pg_catalog')
      break
    case 'ColumnRef':
      refuseVariableName(words((node as { fields: Node[] }).fields))
      break
    case 'IndexElem':
      refuseVariableName([(node as { name?: string }).name ?? ''])
  }
}

function visitCall({ funcname, args: [first] = [] }: FuncCall, found: Analysis): void {
  const called = qualified(funcname)
  found.functions.push(called)
  if (!['nextval', 'currval', 'setval'].includes(called.name)) return
  found.writes ||= called.name !== 'currval'
  const argument = first && 'TypeCast' in first ? first.TypeCast.arg : first
  const name = argument && 'A_Const' in argument ? argument.A_Const.sval?.sval : undefined
  if (name) found.relations.push({ name, privilege: called.name === 'setval' ? 'update' : 'usage' })
}

/** PL/pgSQL would find such a name ambiguous, and say so only when the action runs. */
function refuseVariableName([first = '', ...rest]: string[]): void {
  if (first.startsWith('acta_') || (first === 'found' && rest.length === 0)) {
    throw new UserError(`The name "${first}" is reserved. Qualify the column with a table alias, as in t.${first}.`)
  }
}

function lockedTables({ lockingClause = [], fromClause }: SelectStmt): RangeVar[] {
  return lockingClause.flatMap((clause) => {
    const named = tablesIn('LockingClause' in clause ? clause.LockingClause.lockedRels : []).map((t) => t.relname)
    return tablesIn(fromClause, named.length > 0 ? named : undefined)
  })
}

/** The tables of a from list, through joins and subqueries, or only those under the given aliases. */
function tablesIn(items: (Node | undefined)[] = [], only?: (string | undefined)[]): RangeVar[] {
  return items.flatMap((item) => {
    if (!item) return []
    if ('JoinExpr' in item) return tablesIn([item.JoinExpr.larg, item.JoinExpr.rarg], only)
    if ('RangeVar' in item) {
      return !only || only.includes(item.RangeVar.alias?.aliasname ?? item.RangeVar.relname) ? [item.RangeVar] : []
    }
    if (!('RangeSubselect' in item) || (only && !only.includes(item.RangeSubselect.alias?.aliasname))) return []
    return tablesIn((item.RangeSubselect.subquery as { SelectStmt: SelectStmt }).SelectStmt.fromClause)
  })
}

const words = (nodes: Node[] = []): string[] => nodes.map((node) => ('String' in node ? (node.String.sval ?? '') : '*'))

function qualified(nodes: Node[] | undefined): QualifiedName {
  const parts = words(nodes)
  return { schema: parts.at(-2), name: parts.at(-1) ?? '' }
}
