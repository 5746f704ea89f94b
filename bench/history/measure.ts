import { actaContender } from '../contenders/acta.ts'
import { createDatabase, type Database, openSession, vacuumFilledTables } from '../harness/databases.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import { measure } from '../harness/measure.ts'
import { rateRatio } from '../harness/rate-ratio.ts'
import type { Bench } from '../suites.ts'
import { OPENING_BALANCE, type WorkloadName, workloads } from '../workloads.ts'
import { fillHistory } from './fill.ts'
import { timeLists } from './lists.ts'

const target = 0.9

/** Hands out one database as if it were a new copy, since a long history is too large to copy. */
function reusing(serverUrl: string, database: Database): Fixtures {
  const keep = async (): Promise<void> => {}
  return {
    async copy(contender, workload, backlog) {
      await using session = await openSession(database.url)
      await session.run(`
        truncate users, ledger restart identity;
        insert into users select generate_series(1, ${workloads.spread.users}), ${OPENING_BALANCE}`)
      await contender.enqueue(database.url, workload, backlog)
      await vacuumFilledTables(session)
      // Makes a checkpoint, as a copy would, with no further right.
      await using _ = await createDatabase(serverUrl)
      return { ...database, [Symbol.asyncDispose]: keep }
    },
    [Symbol.asyncDispose]: keep,
  }
}

export async function measureHistory({ serverUrl, fixtures, options }: Bench): Promise<void> {
  const installed = actaContender('acta, history', 1)
  await using long = await fixtures.copy(installed, 'spread', 0)
  const start = performance.now()
  const middleId = await fillHistory(long.url, options.history)
  const size = options.history.toLocaleString('en-US')
  console.log(`\nWrote ${size} finished executions in ${formatNumber((performance.now() - start) / 1000)} s.`)
  console.log(`\n${await timeLists(long.url, middleId, options.rounds)}`)

  async function rateOn(database: Database, workload: WorkloadName): Promise<number> {
    await using session = await openSession(database.url)
    const { since } = await session.row<{ since: string }>(`select rpad(acta.id_prefix(now()), 32, '0') as since`)
    const successesSql = (): string =>
      `${installed.successesSql(0)} and tenant_id = 'bench' and execution_id >= '${since}'`
    const cell = { contender: { ...installed, successesSql }, workload }
    return (await measure(reusing(serverUrl, database), cell, options)).perSecond
  }
  const rows: string[][] = []
  for (const workload of ['spread', 'http64'] as const) {
    const withNone = async (): Promise<number> => {
      await using empty = await fixtures.copy(installed, workload, 0)
      return await rateOn(empty, workload)
    }
    const cells = await rateRatio(withNone, () => rateOn(long, workload), options.rounds, target)
    rows.push([workloads[workload].title, ...cells])
  }
  console.log(`\n${markdownTable(['Per second', 'No history', size, 'Ratio', `At least ${target}×`], rows)}`)
}
