import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import { stringifyJson } from '../base/json.ts'
import { readJson } from '../base/read-json.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import { type Engine, submitAndWait } from './execute.ts'
import type { Execution } from './execution.ts'
import { gateFor } from './gate.ts'
import { prepare } from './prepare.ts'
import { findExecution, findOwnExecution, readTerms } from './read.ts'
import { rollback } from './rollback.ts'

/** Returns only if the execution is cancelled, in which case nothing of it has committed or ever will. */
export async function cancel(database: Database, caller: Caller, id: string): Promise<Execution> {
  await findOwnExecution(database, caller, id)
  await database.asEngine(sql`select acta.cancel(${caller.tenant_id}, ${id}, ${`Cancelled by ${caller.agent_id}.`})`)
  const execution = await findExecution(database, caller, id)
  if (execution.status === 'cancelled') return execution
  throw new ActaError('already_finished', `Too late to cancel: its status is ${execution.status}.`, { execution })
}

/** Returns how many it cancelled. */
export async function cancelPendingOfKey(database: Database, tenantId: string, keyId: string): Promise<number> {
  for (let total = 0; ;) {
    const [batch] = await database.asEngine(
      sql<{ count: number }>`select acta.cancel_for_key(${tenantId}, ${keyId}) as count`,
      {
        timeoutMs: 60_000,
      },
    )
    if (!batch?.count) return total
    total += batch.count
  }
}

/** Runs the same input as the same agent, on the action's current version. An execution has at most one retry. */
export async function retry(engine: Engine, caller: Caller, id: string, wait?: number): Promise<Execution> {
  const { database, catalog } = engine
  const failed = await findOwnExecution(database, caller, id)
  // An execution has one retry, so a cancelled retry would otherwise be a dead end.
  if (failed.status !== 'failed' && !(failed.status === 'cancelled' && failed.origin === 'retry')) {
    throw new ActaError('not_retryable', `Only a failed execution can be retried, and this is ${failed.status}.`)
  }
  if (failed.origin === 'rollback') return rollback(engine, caller, failed.parent_id as string, wait)
  if (failed.batch_id ?? failed.saga_id) {
    throw new ActaError('not_retryable', 'This is part of an atomic batch or a saga. Send that again.')
  }
  const { claims, expected_version } = await readTerms(database, caller, id)
  const actor = failed.caller_id === caller.agent_id ? caller : { ...caller, agent_id: failed.caller_id, claims }
  const action = await catalog.find(failed.action, caller)
  // As text, so that input which was refused for an inexact number is refused again.
  const input = readJson(Buffer.from(stringifyJson(failed.input)))
  const row = prepare(action, input, actor, { expected_version, priority: failed.priority })
  Object.assign(row, { origin: 'retry', parent_id: failed.execution_id, trace_id: failed.trace_id })
  // No header can hold NUL, so this key is no client's.
  const sent = { input, idempotency_key: `\0retry ${failed.execution_id}` }
  return submitAndWait(engine, caller, { row, gate: gateFor(action, row, sent, caller) }, wait)
}
