import type { Contender } from '../contenders/contender.ts'
import { firstCharges, OPENING_BALANCE, type WorkloadName, workloads } from '../workloads.ts'
import type { Session } from './databases.ts'

/** Throws unless the database holds the effect of each submitted charge exactly once, and nothing else. */
export async function assertEffects(
  session: Session,
  contender: Contender,
  workload: WorkloadName,
  submitted: number,
): Promise<void> {
  async function expect(what: string, expected: number, query: string, values?: unknown[]): Promise<void> {
    const { found } = await session.row<{ found: number }>(`select (${query})::int as found`, values)
    if (found !== expected) throw new Error(`${contender.name}, ${workload}: ${found} ${what}, expected ${expected}.`)
  }

  await expect('successes', submitted, contender.successesSql(submitted))
  await expect('ledger rows', submitted, 'select count(*) from ledger')

  const charges = firstCharges(workload, submitted)
  await expect(
    'users with a wrong balance or ledger',
    0,
    `select count(*)
     from users
     left join (select id, sum(amount) from unnest($1::int[], $2::int[]) as c(id, amount) group by id) sent using (id)
     left join (select user_id as id, sum(amount) from ledger group by user_id) booked using (id)
     where balance <> $3 - coalesce(sent.sum, 0) or booked.sum is distinct from sent.sum`,
    [charges.map((charge) => charge.user_id), charges.map((charge) => charge.amount), OPENING_BALANCE],
  )

  if (workloads[workload].action !== 'charge_with_state') return
  const states = `${contender.stateSchema}.agent_states`
  const transitions = `${contender.stateSchema}.state_transitions`
  await expect('transitions', submitted, `select count(*) from ${transitions}`)
  await expect(
    'state changes that end in their transition',
    submitted,
    `select coalesce(sum(version - 1), 0) from ${states} join ${transitions} using (state_key, version)
     where state_data ->> 'step' = 'charged' and state_hash = to_hash and to_hash <> from_hash`,
  )
}
