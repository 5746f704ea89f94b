import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import { hashHeader, hashInput, type Sent } from './gate.ts'

/** A deploy can refuse today what was accepted yesterday. Those refusals must not hide a repeat's first execution. */
export function mayHideReplay(error: unknown): boolean {
  return error instanceof ActaError && (error.code === 'invalid_input' || error.code === 'action_removed')
}

/** The id of the execution that this very call made earlier. */
export async function findFirst(
  database: Database,
  caller: Caller,
  action: string,
  { input, idempotency_key: key }: Sent,
): Promise<string | undefined> {
  if (key === undefined) return undefined
  const [first] = await database.asEngine(sql<{ execution_id: string }>`
    select execution_id from acta.idempotency_keys
    where tenant_id = ${caller.tenant_id} and key_hash = ${hashHeader(action, caller.agent_id, key)}
      and sent_hash = ${hashInput(input)}`)
  return first?.execution_id
}
