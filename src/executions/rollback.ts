import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import { type Caller, hasScope, requireMayCall } from '../identity/caller.ts'
import { awaitFinal, type Engine, replay } from './execute.ts'
import type { Execution } from './execution.ts'
import { findExecution, findOwnExecution, readTerms } from './read.ts'

/** Runs the action's compensating effect. While one rollback is under way or has succeeded, a repeat yields it. */
export async function rollback(engine: Engine, caller: Caller, id: string, wait = 0): Promise<Execution> {
  const { database } = engine
  const { action, status, origin, saga_id } = await findOwnExecution(database, caller, id)
  requireMayCall(caller, action)
  if (origin === 'rollback') throw new ActaError('not_reversible', 'A rollback cannot be rolled back.')
  if (status !== 'success')
    throw new ActaError('not_reversible', `Only a success can be rolled back, and this is ${status}.`)
  if (!hasScope(caller, 'admin') && !isDeepStrictEqual((await readTerms(database, caller, id)).claims, caller.claims)) {
    throw new ActaError('forbidden', 'A rollback runs with the claims of the original call, and this key has others.')
  }
  if (saga_id) {
    const unfinished = await database.asTenant(
      caller.tenant_id,
      sql`select from acta.action_executions
        where execution_id between ${saga_id} and ${`${saga_id.slice(0, -3)}fff`} and finished_at is null limit 1`,
    )
    if (unfinished.length > 0)
      throw new ActaError('not_reversible', 'Its saga is under way. Cancel an unfinished item instead.')
  }
  const [queued] = await database.asEngine(sql<{ execution_id: string; verdict: string | null }>`
    select * from acta.queue_rollback(${caller.tenant_id}, ${id}, ${caller.key_id})`)
  if (!queued?.verdict) {
    // Answers 404 if retention took it meanwhile.
    await findOwnExecution(database, caller, id)
    throw new ActaError('not_reversible', `The version of "${action}" that ran has no rollback.`)
  }
  if (queued.verdict === 'replayed') return replay(engine, caller, queued.execution_id, wait)
  return awaitFinal(engine, caller.tenant_id, await findExecution(database, caller, queued.execution_id), wait, false)
}

/** Follows a failed saga's rollbacks, last item first. `settled` is false if the time ran out before they ended. */
export async function followRollbacks(
  engine: Engine,
  caller: Caller,
  toUndo: Execution[],
  deadline: number,
): Promise<{ rollbacks: Execution[]; settled: boolean }> {
  const secondsLeft = (): number => Math.max(0, deadline - performance.now()) / 1000
  const rollbacks: Execution[] = []
  for (const { execution_id } of toUndo.toReversed()) {
    const latest = sql<{ execution_id: string | null }>`
      select execution_id from acta.latest_rollback(${caller.tenant_id}, ${execution_id})`
    let id: string | null | undefined
    for (let pauseMs = 2; ; pauseMs = Math.min(pauseMs * 2, 200)) {
      id = (await engine.database.asEngine(latest))[0]?.execution_id
      if (id) break
      if (secondsLeft() === 0 || engine.waiters.closed) return { rollbacks, settled: false }
      await sleep(pauseMs)
    }
    const { replayed: _, ...undone } = await replay(engine, caller, id, secondsLeft())
    rollbacks.push(undone)
    if (undone.status !== 'success') return { rollbacks, settled: undone.error !== null }
  }
  return { rollbacks, settled: true }
}
