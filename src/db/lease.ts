import { sql } from 'kysely'
import type { FaultLog } from '../base/log.ts'
import { chore, type Loop } from '../base/loop.ts'
import type { Database } from './database.ts'

/**
 * A leased table has `tenant_id`, a uuid, `due_at`, `attempts` and `leased`. A claim takes rows that are due, sets
 * `leased`, adds one to `attempts`, and moves `due_at` on by this much. So a lost worker's rows fall due again by
 * themselves, and `attempts` is the fence: a result counts only while the row is leased and still has its number.
 */
export const leaseMs = 5000
const renewEveryMs = 1500
const longestBackoffMs = 3_600_000

export interface Lease {
  tenant_id: string
  id: string
  attempt: number
}

/** The wait after a failed attempt: half as long again each time, up to an hour, and then up to a quarter more. */
export function backoffMs(attempt: number, firstMs: number): number {
  return Math.round(Math.min(firstMs * 1.5 ** (attempt - 1), longestBackoffMs) * (1 + Math.random() / 4))
}

/** Renews the leases in `held`, which its owner adds to at a claim and deletes from once the result is stored. */
export function leaseKeeper(
  database: Database,
  faults: FaultLog,
  { table, idColumn, held }: { table: string; idColumn: string; held: ReadonlySet<Lease> },
): Loop {
  const renew = (leases: Lease[]): Promise<unknown> =>
    database.asEngine(sql`
      update ${sql.table(table)} set due_at = clock_timestamp() + ${leaseMs} * interval '1 ms'
      where ctid = any (array(
        select own.ctid from json_to_recordset(${JSON.stringify(leases)}) lease (tenant_id text, id uuid, attempt integer),
          lateral (
            select ctid from ${sql.table(table)}
            where tenant_id = lease.tenant_id and ${sql.ref(idColumn)} = lease.id and attempts = lease.attempt and leased
            for update skip locked) own))`)
  return chore(faults, `Could not renew leases on ${table}`, renewEveryMs, async () => {
    if (held.size > 0) await renew([...held])
  })
}
