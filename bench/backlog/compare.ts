import { acta, actaContender } from '../contenders/acta.ts'
import type { Contender } from '../contenders/contender.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { markdownTable } from '../harness/format.ts'
import { sendLoad } from '../harness/load.ts'
import { measure } from '../harness/measure.ts'
import type { Options } from '../harness/options.ts'
import { runProgram, startService } from '../harness/processes.ts'
import { rateRatio } from '../harness/rate-ratio.ts'
import { chargeAt, type WorkloadName, workloads } from '../workloads.ts'

const target = 0.9
const batchSize = 1000

async function enqueueInBatches(url: string, workload: WorkloadName, count: number): Promise<void> {
  const key = (await runProgram(acta(url, 'keys', 'create', '--tenant', 'bench', '--agent', 'load'))).trim()
  await using api = await startService(acta(url, 'api'), 'api ready')
  let sent = 0
  function nextBody(): string | undefined {
    const items = Array.from({ length: Math.min(batchSize, count - sent) }, () => ({
      action: workloads[workload].action,
      input: chargeAt(workload, sent++),
    }))
    return items.length > 0 ? JSON.stringify({ items }) : undefined
  }
  await sendLoad({ endpoint: { url: `${api.url}/executions`, key }, connections: 3, expectedStatus: 202, nextBody })
}

export async function compareBacklogs(fixtures: Fixtures, options: Options): Promise<void> {
  const contender: Contender = { ...actaContender('acta, backlog', 1), enqueue: enqueueInBatches }
  const drainOf = (backlog: number) => async (): Promise<number> =>
    (await measure(fixtures, { contender, workload: 'spread' }, { ...options, backlog })).perSecond
  const cells = await rateRatio(drainOf(options.backlog), drainOf(options.longBacklog), options.rounds, target)
  const sizes = [options.backlog, options.longBacklog].map((size) => `Backlog of ${size.toLocaleString('en-US')}`)
  const header = ['Per second', ...sizes, 'Ratio', `At least ${target}×`]
  console.log(`\n${markdownTable(header, [[workloads.spread.title, ...cells]])}`)
}
