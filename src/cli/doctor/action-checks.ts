import { sql } from 'kysely'
import { findUnguardedTables } from '../../actions/authoring/unguarded-tables.ts'
import { counted } from '../../base/counted.ts'
import type { Database } from '../../db/database.ts'
import { type Finding, ok } from './finding.ts'
import type { Replanned } from './replan.ts'

export function checkActions(actions: Replanned[]): Finding {
  const broken = actions.filter(({ fault }) => fault && !fault.locked)
  const locked = actions.filter(({ fault }) => fault?.locked)
  const names = (list: Replanned[]): string => list.map(({ name }) => name).join(', ')
  const details = [...broken, ...locked].flatMap(({ name, fault }) => [
    `${name}: ${fault?.message}`,
    `  ${fault?.statement}`,
  ])
  if (broken.length > 0) {
    const fix = 'Run `acta deploy`, and correct what it reports, or undo the change.'
    return { status: 'fail', message: `A schema change broke ${names(broken)}.`, fix, details }
  }
  if (locked.length > 0) {
    const fix = 'Let the migration that holds it finish, and run this again.'
    return { status: 'warn', message: `A table lock kept ${names(locked)} from being checked.`, fix, details }
  }
  if (actions.length === 0) return { status: 'warn', message: 'No action is deployed.', fix: 'Run `acta deploy`.' }
  return ok(`${counted(actions.length, 'action')} checked against the live schema.`)
}

export async function checkPolicies(database: Database): Promise<Finding> {
  const tables = await findUnguardedTables(database)
  if (tables.length === 0) return ok('Every table that actions touch has a tenant policy.')
  return {
    status: 'warn',
    message: `No tenant policy guards ${tables.map(({ name }) => name).join(', ')}.`,
    fix: 'Unless all tenants may share them, apply what `acta policies` prints.',
  }
}

interface Timing {
  action: string
  runs: number
  mean_ms: number
  max_ms: number
}

const sampleSize = 50_000

/** Reads only the end of each tenant's log, by its key, whose ids begin with the time. */
function readTimings({ kysely }: Database): Promise<{ rows: Timing[] }> {
  return sql<Timing>`
    select action, count(*)::integer as runs, round(avg(ms), 1)::float8 as mean_ms, round(max(ms), 1)::float8 as max_ms
    from acta.tenants tenant, lateral (
      select action, extract(epoch from finished_at - started_at) * 1000 as ms from acta.execution_log
      where tenant_id = tenant.tenant_id
        and execution_id >= rpad(acta.id_prefix(now() - interval '1 day'), 32, '0')::uuid
      order by execution_id desc limit (select greatest(20, ${sampleSize} / greatest(count(*), 1)) from acta.tenants)
    ) recent
    where ms is not null group by action order by avg(ms) desc limit 3`.execute(kysely)
}

export async function checkSpeed(database: Database, actions: Replanned[], slowMs: number): Promise<Finding> {
  const { rows } = await readTimings(database)
  if (rows.length === 0) return ok('Nothing ran in the last day.')
  const details = rows.flatMap(({ action, runs, mean_ms, max_ms }) => [
    `${action}: ${counted(runs, 'run')}, mean ${mean_ms} ms, longest ${max_ms} ms`,
    ...(actions.find(({ name }) => name === action)?.plans ?? [])
      // A bare expression has a plan of one line, which says nothing.
      .filter(({ plan }) => plan.length > 1 || plan[0]?.startsWith('Result') === false)
      .flatMap(({ statement, plan }) => [`  ${statement}`, ...plan.map((line) => `    ${line}`)]),
  ])
  const message = `Slowest lately: ${rows.map(({ action, mean_ms }) => `${action} (${mean_ms} ms)`).join(', ')}.`
  if (rows.every(({ mean_ms }) => mean_ms < slowMs)) return { ...ok(message), details }
  return { status: 'warn', message, fix: 'Look in the plans for a Seq Scan that an index would spare.', details }
}
