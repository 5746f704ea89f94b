import { actaContender } from '../contenders/acta.ts'
import { contenders } from '../contenders/all.ts'
import { compareOrTune } from '../harness/compare.ts'
import { openSession } from '../harness/databases.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import type { Cell } from '../harness/measure.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'
import { bestSettings, type Condition, candidates, type PeerName } from '../peers/settings.ts'
import type { WorkloadName } from '../workloads.ts'

/** Execute and wait, with each peer set for the condition. One connection leaves nothing to tune for it. */
export function compareUnder(condition: Condition, fixtures: Fixtures, options: Options): Promise<void> {
  const workloads: WorkloadName[] = options.tune ? ['http64'] : ['http64', 'http1']
  const peers = contenders.filter(({ name }) => name in candidates)
  // A new one, since it remembers the key of the one database that it was installed in.
  const acta = actaContender('acta', 1)
  const cells = workloads.flatMap((workload): Cell[] => [
    { contender: acta, workload },
    ...peers.map((contender) => ({
      contender,
      workload,
      settings: bestSettings(contender.name as PeerName, workload, condition),
    })),
  ])
  const chosen = cells.filter(({ contender }) => options.contenders.includes(contender.name))
  return compareOrTune(fixtures, { ...options, workloads, cells: chosen })
}

/** The median time of a statement on one connection, in milliseconds. */
export async function timeStatement(url: string, statement: string): Promise<number> {
  await using session = await openSession(url)
  const times: number[] = []
  while (times.length < 200) {
    const start = performance.now()
    await session.run(statement)
    times.push(performance.now() - start)
  }
  return percentile(times, 50) as number
}
