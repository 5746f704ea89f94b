import { sql } from 'kysely'
import type { DeployedAction } from '../actions/catalog.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import { type Execution, isFinal } from './execution.ts'
import { type Gate, gateFor, refusalFor } from './gate.ts'
import { look } from './look.ts'
import { type CallOptions, type NewExecution, prepare } from './prepare.ts'
import { readExecution } from './read.ts'
import type { Submitted, Submitter } from './submit.ts'
import type { Waiters } from './wait.ts'

export interface Engine {
  database: Database
  submitter: Submitter
  waiters: Waiters
}

export interface ExecuteRequest extends CallOptions {
  input: unknown
  /** Seconds. */
  wait?: number
  idempotency_key?: string
}

/** Accepts a call, and returns its execution as it stands after the wait. */
export async function execute(
  engine: Engine,
  action: DeployedAction,
  request: ExecuteRequest,
  caller: Caller,
): Promise<Execution> {
  const row = prepare(action, request.input, caller, request)
  const gate = gateFor(action, row, request.idempotency_key, caller)
  if (action.read_only && !row.run_at) {
    if (gate?.rates) await refuseOverRate(engine.database, gate)
    const { output, error } = await look(engine.database, action, row, 'all')
    Object.assign(row, { status: error ? 'failed' : 'success', output, error })
  }
  return submitAndWait(engine, row, gate, request.wait)
}

/** A look-up runs before it is submitted, which would be too late to spare the database. */
async function refuseOverRate(database: Database, { tenant_id, rates }: Gate): Promise<void> {
  const [rate] = await database.asEngine(
    sql<{ wait: number | null }>`select acta.rate_wait(${tenant_id}, ${JSON.stringify(rates)}) as wait`,
  )
  if (rate?.wait) throw refusalFor('rate_limited', rate.wait)
}

export async function submitAndWait(
  engine: Engine,
  row: NewExecution,
  gate: Gate | undefined,
  seconds = 0,
): Promise<Execution> {
  if (seconds > 0 && !row.status) row.reply_to = engine.waiters.channel
  return followSubmitted(engine, row, await engine.submitter.submit(row, gate), seconds)
}

/** Turns the answer to a submit into an execution, or into the refusal. */
export async function followSubmitted(
  engine: Engine,
  row: NewExecution,
  submitted: Submitted,
  seconds: number,
  batchId: string | null = null,
): Promise<Execution> {
  const { verdict, execution_id, retry_after } = submitted
  if (verdict === 'accepted') return awaitFinal(engine, row.tenant_id, accepted(row, submitted, batchId), seconds, true)
  if (verdict !== 'replayed') throw refusalFor(verdict, retry_after)
  const first = (await readExecution(engine.database, row.tenant_id, execution_id)) as Execution
  return { ...(await awaitFinal(engine, row.tenant_id, first, seconds, false)), replayed: true }
}

/** `pushed` says that the execution was submitted with this process's channel. */
export async function awaitFinal(
  { database, waiters }: Engine,
  tenantId: string,
  execution: Execution,
  seconds: number,
  pushed: boolean,
): Promise<Execution> {
  if (seconds === 0 || isFinal(execution.status)) return execution
  const outcome = await waiters.wait(tenantId, execution.execution_id, seconds * 1000, pushed)
  if (outcome) {
    const [, status, attempts, state_key, started_at, finished_at, output, error, attemptErrors, action_version] =
      outcome
    const attempt_errors = attemptErrors ?? []
    return {
      ...execution,
      action_version,
      status,
      attempts,
      attempt_errors,
      state_key,
      started_at,
      finished_at,
      output,
      error,
    }
  }
  // It was accepted, so a failure to read it is no reason to answer with an error, which would invite a second call.
  return (await readExecution(database, tenantId, execution.execution_id).catch(() => undefined)) ?? execution
}

function accepted(row: NewExecution, { execution_id, created_at }: Submitted, batch_id: string | null): Execution {
  const ranAt = row.status ? created_at : null
  return {
    execution_id,
    action: row.action,
    action_version: row.action_version,
    status: row.status ?? 'pending',
    input: row.input,
    output: row.output ?? null,
    error: row.error ?? null,
    attempts: row.status ? 1 : 0,
    attempt_errors: [],
    caller_id: row.caller_id,
    state_key: row.state_key ?? null,
    trace_id: row.trace_id ?? execution_id.replaceAll('-', ''),
    origin: row.origin ?? 'api',
    parent_id: row.parent_id ?? null,
    batch_id,
    priority: row.priority ?? 0,
    run_at: row.run_at ?? null,
    created_at,
    started_at: ranAt,
    finished_at: ranAt,
  }
}
