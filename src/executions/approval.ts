import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import { allowsAction, type Caller } from '../identity/caller.ts'
import { awaitFinal, type Engine } from './execute.ts'
import type { Execution } from './execution.ts'
import { findExecution } from './read.ts'

export interface DecisionRequest {
  id: string
  note?: string
  wait?: number
}

export async function findRequest(database: Database, caller: Caller, id: string): Promise<Execution> {
  const execution = await findExecution(database, caller, id)
  if (allowsAction(caller, execution.action)) return execution
  throw new ActaError('forbidden', `This key may not decide on "${execution.action}".`)
}

/** An approved execution goes back in the queue, and its preconditions are checked again when it runs. */
export async function decide(
  engine: Engine,
  caller: Caller,
  decision: 'approved' | 'rejected',
  { id, note, wait = 0 }: DecisionRequest,
): Promise<Execution> {
  const { database } = engine
  await findRequest(database, caller, id)
  const [result] = await database.asEngine(sql<{ answer: 'decided' | 'own' | 'not_awaiting' }>`
    select acta.decide(${caller.tenant_id}, ${id}, ${caller.agent_id}, ${caller.key_id}, ${decision}, ${note ?? null}) as answer`)
  if (result?.answer === 'own') throw new ActaError('forbidden', 'Another agent than the one that asked must decide.')
  const execution = await findExecution(database, caller, id)
  if (result?.answer === 'decided') return awaitFinal(engine, caller.tenant_id, execution, wait, false)
  const why =
    execution.status === 'awaiting_approval' ? 'The request has expired.' : `Its status is ${execution.status}.`
  throw new ActaError('not_awaiting_approval', `This execution does not await approval. ${why}`, { execution })
}
