import { sql } from 'kysely'
import type { Database } from '../db/database.ts'

export const chainFaults = {
  gap: 'its transition is missing',
  from_hash: 'from_hash is not the hash of the version before',
  to_hash: 'the patches do not add up to its hash',
  step: "the transition's steps are not those of the data",
  no_state: 'there are transitions, but no state',
  no_transition: 'the state has reached it, but its transition is missing',
  state_behind: 'the state is at an earlier version than this transition',
  state_hash: "the state's hash is not that of its last transition",
  state_data: "the state's data does not match its hash",
}

export interface CheckedState {
  tenant_id: string
  state_key: string
  /** `version` is the first that has the fault, and `versions` how many do. */
  faults: { fault: keyof typeof chainFaults; version: number; versions: number }[]
}

const pageSize = 500

/** Checks every state's history. Each page is one statement, so it sees whole commits and holds no snapshot for long. */
export async function* verifyStates({ kysely }: Database, tenant?: string): AsyncGenerator<CheckedState> {
  let last: CheckedState | undefined
  do {
    const keysOf = (table: string, ofActions = sql`true`) => sql`(
      select distinct tenant_id, state_key from ${sql.table(table)}
      where ${ofActions} and ${tenant === undefined ? sql`true` : sql`tenant_id = ${tenant}`}
        and ${last ? sql`(tenant_id, state_key) > (${last.tenant_id}, ${last.state_key})` : sql`true`}
      order by 1, 2 limit ${pageSize})`
    const page = sql<CheckedState>`
      select tenant_id, state_key, (
        select coalesce(jsonb_agg(found order by version, fault), '[]') from acta.check_state(tenant_id, state_key) found
      ) as faults
      from (${keysOf('acta.agent_states', sql`kind = 'action'`)} union ${keysOf('acta.state_transitions')} order by 1, 2 limit ${pageSize}) page
      order by 1, 2`
    const { rows } = await kysely.transaction().execute(async (trx) => {
      // With row_security off, a user who cannot see every row gets an error, and not a clean result.
      await sql`set local row_security = off; set local statement_timeout = 0; set local enable_seqscan = off;
        set local jit = off`.execute(trx)
      return page.execute(trx)
    })
    yield* rows
    last = rows[pageSize - 1]
  } while (last)
}
