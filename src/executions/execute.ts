import { sql } from 'kysely'
import type { Catalog, DeployedAction } from '../actions/catalog.ts'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import type { SharedPool } from '../db/shared-pool.ts'
import type { Caller } from '../identity/caller.ts'
import { type Execution, isFinal } from './execution.ts'
import { type Gate, gateFor, refusalFor, type Sent } from './gate.ts'
import { look } from './look.ts'
import { maskExecutionFor } from './mask.ts'
import type { OverloadGuard } from './overload.ts'
import { type CallOptions, type NewExecution, prepare } from './prepare.ts'
import { maySee, readExecution } from './read.ts'
import { findFirst, mayHideReplay } from './replay.ts'
import type { Securer } from './secure.ts'
import type { Submitted, Submitter } from './submit.ts'
import type { Waiters } from './wait.ts'

export interface Engine {
  database: Database
  reads: SharedPool
  catalog: Catalog
  submitter: Submitter
  securer: Securer
  waiters: Waiters
  /** The agent loop has none, since each of its calls waits for the one before. */
  overload?: OverloadGuard
}

export interface ExecuteRequest extends CallOptions, Sent {
  name: string
  /** Seconds. */
  wait?: number
}

export interface Call {
  row: NewExecution
  gate: Gate | undefined
}

/** Accepts a call, and returns its execution as it stands after the wait. */
export async function execute(engine: Engine, request: ExecuteRequest, caller: Caller): Promise<Execution> {
  const { name, wait = 0 } = request
  let action: DeployedAction
  let row: NewExecution
  try {
    action = await engine.catalog.find(name, caller)
    row = prepare(action, request.input, caller, request)
  } catch (error) {
    const first = mayHideReplay(error) && (await findFirst(engine.database, caller, name, request))
    if (first) return replay(engine, caller, first, wait)
    throw error
  }
  const gate = gateFor(action, row, request, caller)
  if (action.read_only && !row.run_at) {
    if (gate) gate.backlog_limit = undefined
    if (gate?.rates) await refuseOverRate(engine.database, gate, 'rate_wait')
    const { execution_id, created_at, output, error } = await look(engine.reads, action, row, 'run')
    Object.assign(row, { execution_id, created_at, output, error, status: error ? 'failed' : 'success' })
  } else if (action.contract.approval) {
    // Only so that the answer can say so at once. The worker decides for whatever this does not hold back.
    row.approval_ms = (await look(engine.reads, action, row, 'check')).approval_ms ?? undefined
  }
  return submitAndWait(engine, caller, { row, gate }, wait)
}

/** For what runs in the API. A look-up is counted when it is recorded, and a preview, which is not, here. */
export async function refuseOverRate(
  database: Database,
  { tenant_id, rates }: Gate,
  check: 'rate_wait' | 'spend_rate',
): Promise<void> {
  const [rate] = await database.asEngine(
    sql<{ wait: number | null }>`select ${sql.id('acta', check)}(${tenant_id}, ${JSON.stringify(rates)}) as wait`,
  )
  if (rate?.wait) throw refusalFor('rate_limited', rate.wait)
}

/** Returns the refusal that a new call gets under overload. Its gate is then shut to all but a replay. */
export function shed({ overload }: Engine, call: Call): ActaError | undefined {
  const refusal = call.gate?.backlog_limit === undefined ? overload?.judge(call.row) : undefined
  if (refusal) call.gate = { ...call.gate, tenant_id: call.row.tenant_id, backlog_limit: 0 }
  return refusal
}

export async function submitAndWait(engine: Engine, caller: Caller, call: Call, seconds = 0): Promise<Execution> {
  const overloaded = shed(engine, call)
  const { row, gate } = call
  if (overloaded && !gate?.input_hash) throw overloaded
  if (seconds > 0 && !row.status && !row.approval_ms) row.reply_to = engine.waiters.channel
  const submitted = await engine.submitter.submit(row, gate)
  const { verdict, execution_id, retry_after } = submitted
  if (verdict === 'accepted' && row.approval_ms) {
    return (await readExecution(engine.database, row.tenant_id, execution_id)) as Execution
  }
  if (verdict === 'accepted') {
    const execution = accepted(row, submitted)
    if (!row.reply_to) return execution
    return engine.securer.during(row.tenant_id, execution, awaitFinal(engine, row.tenant_id, execution, seconds, true))
  }
  if (verdict === 'replayed') {
    // Found by its derived key, it may have gained the header's, which no outcome's flush will cover.
    if (row.reply_to && gate?.header && gate.derived) await engine.securer.flush(row.tenant_id, execution_id)
    return replay(engine, caller, execution_id, seconds)
  }
  throw (verdict === 'backlog_full' && overloaded) || refusalFor(verdict, retry_after)
}

/** A derived key can yield another agent's execution. Its details are then not the caller's to see. */
export async function replay(engine: Engine, caller: Caller, id: string, seconds: number): Promise<Execution> {
  const stored = await readExecution(engine.database, caller.tenant_id, id)
  if (!stored)
    throw new ActaError('unavailable', "Retention has just deleted this key's execution. Send the call again.")
  await engine.securer.secure(caller.tenant_id, stored)
  const latest =
    stored.status === 'awaiting_approval' ? stored : await awaitFinal(engine, caller.tenant_id, stored, seconds, false)
  const first = await maskExecutionFor(engine.database, caller, latest)
  if (maySee(caller, first)) return { ...first, replayed: true }
  const error = first.error && {
    code: first.error.code,
    message: "Another agent's execution of this call did not succeed.",
  }
  const withheld = {
    output: null,
    attempt_errors: [],
    approval: null,
    key_id: null,
    parent_id: null,
    trace_id: id.replaceAll('-', ''),
  }
  return { ...first, ...withheld, error, replayed: true }
}

/** Also returns when it begins to await approval. `pushed` says that the execution was submitted with this process's channel. */
export async function awaitFinal(
  { database, waiters }: Engine,
  tenantId: string,
  execution: Execution,
  seconds: number,
  pushed: boolean,
): Promise<Execution> {
  if (seconds === 0 || isFinal(execution.status)) return execution
  const outcome = await waiters.wait(tenantId, execution, seconds * 1000, pushed)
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

export function accepted(row: NewExecution, { execution_id, created_at }: Submitted): Execution {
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
    key_id: row.key_id,
    state_key: row.state_key ?? null,
    trace_id: row.trace_id ?? execution_id.replaceAll('-', ''),
    origin: row.origin ?? 'api',
    parent_id: row.parent_id ?? null,
    batch_id: null,
    saga_id: null,
    approval: null,
    priority: row.priority ?? 0,
    run_at: row.run_at ?? null,
    created_at: row.created_at ?? created_at,
    started_at: row.created_at ?? null,
    finished_at: row.status ? created_at : null,
  }
}
