import { type RawBuilder, sql } from 'kysely'
import { stringifyJson } from '../../base/json.ts'
import { UserError } from '../../base/user-error.ts'
import type { Database } from '../../db/database.ts'
import type { Place } from './place.ts'

/** The right to work on one tenant's pass. */
export interface Turn {
  tenant_id: string
  lease: string
  place: Place | null
}

const leaseEnd = sql`now() + interval '2 minutes'`
/** Often enough that records outstay a short age by only a tenth. */
const nextPass = sql`now() + least(interval '1 hour', minutes * interval '6 seconds')`

/** Takes the tenant that has been due for longest, or the named one whether due or not. */
export async function takeTurn(database: Database, tenantId?: string): Promise<Turn | undefined> {
  const [turn] = await database.asEngine(sql<Turn>`
    update acta.retention set lease = gen_random_uuid(), leased_until = ${leaseEnd}
    where tenant_id = (
      select tenant_id from acta.retention
      where ${tenantId === undefined ? sql`due_at <= now()` : sql`tenant_id = ${tenantId}`}
        and (lease is null or leased_until <= now())
      order by due_at limit 1 for no key update skip locked)
    returning tenant_id, lease, place`)
  return turn
}

export const lostTurn = (): Error =>
  new UserError('Retention was turned off meanwhile, or a worker has taken this pass over.')

/** A null place ends the pass. It returns no row if the turn was lost, or retention is now off. */
export function placeUpdate(turn: Turn, place: Place | null, keepTurn: boolean): RawBuilder<unknown> {
  return sql`
    update acta.retention set place = ${place && stringifyJson(place)}, error = null,
      lease = ${keepTurn ? turn.lease : null}, leased_until = ${leaseEnd},
      ${place ? sql`due_at = now()` : sql`due_at = ${nextPass}, passed_at = now()`}
    where tenant_id = ${turn.tenant_id} and lease = ${turn.lease} returning acta.require_flush()`
}

export async function saveFailure(database: Database, turn: Turn, error: Error): Promise<void> {
  await database.asEngine(sql`
    update acta.retention set error = ${error.message || error.name}, lease = null, due_at = now() + interval '1 minute'
    where tenant_id = ${turn.tenant_id} and lease = ${turn.lease}`)
}
