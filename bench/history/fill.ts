import { readFile } from 'node:fs/promises'
import { openSession, vacuumFilledTables } from '../harness/databases.ts'
import { interrupted } from '../harness/wait-for.ts'

/** A multiple of ten, so that no state is split between two steps. */
const stepSize = 100_000

/** Runs a script for each step of the history, which it reads as `pg_temp.step`. */
async function inSteps(url: string, file: string, executions: number, end: number): Promise<void> {
  const script = await readFile(new URL(file, import.meta.url), 'utf8')
  await using session = await openSession(url)
  await session.run(`set synchronous_commit = off; set work_mem = '128MB'; set temp_buffers = '128MB'; set jit = off`)
  for (let first = 0; first < executions; first += stepSize) {
    interrupted.throwIfAborted()
    await session.run(`
      create or replace temporary view step as
      select n, at, (acta.id_prefix(at) || '70008000' || lpad(to_hex(n), 12, '0'))::uuid as id
      from generate_series(${first}, ${Math.min(first + stepSize, executions) - 1}) n,
        to_timestamp(${end / 1000} - 30 * 86400 * (1 - n / ${executions}::double precision)) at;
      ${script}`)
  }
}

/** Writes what 30 days of traffic would have left. Returns the id of an execution from the middle. */
export async function fillHistory(url: string, executions: number): Promise<string> {
  await using session = await openSession(url)
  await session.run(
    `insert into acta.agents (tenant_id, agent_id) select 'bench', 'agent-' || generate_series(0, 19) on conflict do nothing`,
  )
  const end = Date.now() - 1000
  await Promise.all(['executions.sql', 'others.sql'].map((file) => inSteps(url, file, executions, end)))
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
