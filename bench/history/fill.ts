import { readFile } from 'node:fs/promises'
import { availableParallelism } from 'node:os'
import { openSession, type Session, vacuumFilledTables } from '../harness/databases.ts'
import { interrupted } from '../harness/wait-for.ts'

/** A multiple of ten, so that no state is split between two steps. */
const stepSize = 100_000

/** Runs the scripts for each step that no other session has taken. They read it as `pg_temp.step`. */
async function takeSteps(url: string, firsts: Iterable<number>, executions: number, end: number): Promise<void> {
  const scripts = await Promise.all(
    ['executions.sql', 'others.sql'].map((file) => readFile(new URL(file, import.meta.url), 'utf8')),
  )
  await using session = await openSession(url)
  await session.run(`set synchronous_commit = off; set work_mem = '128MB'; set temp_buffers = '128MB'; set jit = off`)
  for (const first of firsts) {
    interrupted.throwIfAborted()
    await session.run(`
      create or replace temporary view step as
      select n, at, (acta.id_prefix(at) || '70008000' || lpad(to_hex(n), 12, '0'))::uuid as id
      from generate_series(${first}, ${Math.min(first + stepSize, executions) - 1}) n,
        to_timestamp(${end / 1000} - 30 * 86400 * (1 - n / ${executions}::double precision)) at;
      ${scripts.join('\n')}`)
  }
}

/** Building an index at the end is several times quicker than growing it. Returns the statements that do so. */
async function dropIndexes(session: Session): Promise<string[]> {
  const { names, definitions } = await session.row<{ names: string; definitions: string[] }>(`
    select string_agg(indexrelid::regclass::text, ', ') as names, array_agg(pg_get_indexdef(indexrelid)) as definitions
    from pg_index where not indisunique and indrelid = any ('{acta.execution_log,acta.events,acta.outbox}'::regclass[])`)
  await session.run(`drop index ${names}`)
  return definitions
}

async function runEach(url: string, statements: Iterable<string>): Promise<void> {
  await using session = await openSession(url)
  await session.run(`set maintenance_work_mem = '512MB'`)
  for (const statement of statements) {
    interrupted.throwIfAborted()
    await session.run(statement)
  }
}

/** Each of several sessions takes its next item from the one list. */
async function share<Item>(items: Item[], work: (shared: Iterable<Item>) => Promise<void>): Promise<void> {
  const shared = items.values()
  await Promise.all(Array.from({ length: Math.min(availableParallelism(), 4) }, () => work(shared)))
}

/** Writes what 30 days of traffic would have left. Returns the id of an execution from the middle. */
export async function fillHistory(url: string, executions: number): Promise<string> {
  await using session = await openSession(url)
  await session.run(
    `insert into acta.agents (tenant_id, agent_id) select 'bench', 'agent-' || generate_series(0, 19) on conflict do nothing`,
  )
  const end = Date.now() - 1000
  const indexes = await dropIndexes(session)
  const firsts = Array.from({ length: Math.ceil(executions / stepSize) }, (_, step) => step * stepSize)
  await share(firsts, (shared) => takeSteps(url, shared, executions, end))
  await share(indexes, (shared) => runEach(url, shared))
  for (const upkeep of ['roll_up_stats', 'advance_feed']) {
    while ((await session.row<{ more: boolean }>(`select acta.${upkeep}() as more`)).more) interrupted.throwIfAborted()
  }
  await vacuumFilledTables(session)
  const { id } = await session.row<{ id: string }>(
    `select execution_id as id from acta.state_transitions where tenant_id = 'bench' and state_key = $1 and version = 5`,
    [`account-${Math.floor(executions / 20)}`],
  )
  return id
}
