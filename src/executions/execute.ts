import type { DeployedAction } from '../actions/catalog.ts'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import { type Execution, isFinal } from './execution.ts'
import { look } from './look.ts'
import { type CallOptions, idempotencyKeys, type NewExecution, prepare } from './prepare.ts'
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
  const { wait = 0 } = request
  const row = prepare(action, request.input, caller, request)
  if (action.read_only) {
    const { output, error } = await look(engine.database, action, row, 'all')
    Object.assign(row, { status: error ? 'failed' : 'success', output, error })
  } else if (wait > 0) row.reply_to = engine.waiters.channel

  const submitted = await engine.submitter.submit(row, idempotencyKeys(action, row, request.idempotency_key))
  if (submitted.verdict === 'accepted')
    return awaitFinal(engine, caller.tenant_id, accepted(row, submitted), wait, true)
  if (submitted.verdict === 'mismatch') {
    throw new ActaError('idempotency_mismatch', 'An earlier call had the same idempotency key and other input.')
  }
  const first = (await readExecution(engine.database, caller.tenant_id, submitted.execution_id)) as Execution
  return { ...(await awaitFinal(engine, caller.tenant_id, first, wait, false)), replayed: true }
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
    const [, status, attempts, state_key, started_at, finished_at, output, error] = outcome
    return { ...execution, status, attempts, state_key, started_at, finished_at, output, error }
  }
  // It was accepted, so a failure to read it is no reason to answer with an error, which would invite a second call.
  return (await readExecution(database, tenantId, execution.execution_id).catch(() => undefined)) ?? execution
}

function accepted(row: NewExecution, { execution_id, created_at }: Submitted): Execution {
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
    caller_id: row.caller_id,
    state_key: row.state_key ?? null,
    trace_id: row.trace_id ?? execution_id.replaceAll('-', ''),
    created_at,
    started_at: ranAt,
    finished_at: ranAt,
  }
}
