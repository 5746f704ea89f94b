import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'kysely'
import { UserError } from '../base/user-error.ts'
import type { Database } from '../db/database.ts'
import { sqlState } from '../db/faults.ts'

const everything = '*'

export async function requireAction(database: Database, action: string): Promise<void> {
  const known = await database.asEngine(sql`select from acta.current_actions where name = ${action}`)
  if (known.length === 0) throw new UserError(`There is no action "${action}".`)
}

/** Stops workers from starting one action, or all. Resolves once none of its executions is running. */
export async function pause(
  database: Database,
  action: string | undefined,
  onWait: (running: number) => void,
): Promise<void> {
  if (action !== undefined) await requireAction(database, action)
  await database.asEngine(sql`insert into acta.pauses values (${action ?? everything}) on conflict do nothing`, {
    // Waits for the claims and the unclaimed groups that are in flight.
    setup: ['lock table acta.pauses in exclusive mode'],
  })
  for (let reported = 0; ; await sleep(100)) {
    const running = await database.asEngine(sql`
      select from acta.execution_queue
      where status = 'running' and (${action === undefined} or ${action ?? ''} = any (action || string_to_array(track, ' ')))`)
    if (running.length === 0) return
    if (running.length !== reported) onWait(running.length)
    reported = running.length
  }
}

/** With no action, lifts every pause. Returns whether all actions are still paused. */
export async function resume(database: Database, action: string | undefined): Promise<boolean> {
  if (action !== undefined) await requireAction(database, action)
  await database.asEngine(sql`
    with lifted as (delete from acta.pauses where action = coalesce(${action ?? null}, action))
    select pg_notify('action_queue', '')`)
  return (await database.asEngine(sql`select from acta.pauses where action = ${everything}`)).length > 0
}

interface Move {
  moved: number
  left_for_approval: number
}

/** Moves the pending executions of one action, or of all, to its current version. */
export async function moveToCurrentVersion(database: Database, action: string | undefined): Promise<Move> {
  // An API process that missed the deploy's notification accepts calls on the old version until its next poll.
  await database.asEngine(sql`select pg_sleep_until(max(created_at) + interval '1.5 s') from acta.actions`)
  try {
    const [move] = await database.asEngine(sql<Move>`select * from acta.move_to_current(${action ?? null})`, {
      timeoutMs: 600_000,
    })
    return move as Move
  } catch (error) {
    throw sqlState(error) === 'P0001' ? new UserError((error as Error).message) : error
  }
}
