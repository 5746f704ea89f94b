import { fileURLToPath } from 'node:url'
import { arrive, expectStatus, saturate } from '../harness/callers.ts'
import { deploy } from '../harness/deployment.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'

const target = 2
/** One in a hundred at 2 s each keeps 5 slots busy, of the 6 that one action may have. */
const usualRate = 250
/** Each mix names the action of its slow calls. */
const mixes = { 'A slow action': 'charge_slowly', 'Slow calls of the same action': 'charge' }

async function measureMix(fixtures: Fixtures, slowAction: string, options: Options): Promise<string[]> {
  const { seconds, warmup, rounds, rate = usualRate } = options
  await using deployment = await deploy(fixtures, fileURLToPath(new URL('.', import.meta.url)))
  const call = async (action: string, seconds: number): Promise<void> =>
    expectStatus(await deployment.charge(action, { wait: 60, input: { seconds } }), 200)

  async function run(hasSlowCalls: boolean): Promise<{ quick: number[]; slow: number[] }> {
    const latencies = { quick: [] as number[], slow: [] as number[] }
    const measuredFrom = performance.now() + warmup * 1000
    let calls = 0
    await arrive(rate, warmup + seconds * rounds, async (dueAt) => {
      const isSlow = hasSlowCalls && calls++ % 100 === 0
      await (isSlow ? call(slowAction, 2) : call('charge', 0))
      if (dueAt >= measuredFrom) latencies[isSlow ? 'slow' : 'quick'].push(performance.now() - dueAt)
    })
    return latencies
  }

  await saturate(16, warmup, () => call('charge', 0))
  const before = await run(false)
  const { quick, slow } = await run(true)
  await deployment.countEffects()
  const ratio = (percentile(quick, 99) as number) / (percentile(before.quick, 99) as number)
  const shown = (latencies: number[]): string => [50, 99].map((p) => formatNumber(percentile(latencies, p))).join(', ')
  const verdict = [`${formatNumber(ratio)}×`, `at most ${target}×`, ratio <= target ? 'Met' : 'Missed']
  return [shown(before.quick), shown(quick), shown(slow), ...verdict]
}

export async function measureSlow(fixtures: Fixtures, options: Options): Promise<void> {
  const rows: string[][] = []
  for (const [title, action] of Object.entries(mixes))
    rows.push([title, ...(await measureMix(fixtures, action, options))])
  const header = [
    `1% take 2 s, at ${options.rate ?? usualRate} calls a second`,
    ...['Without them: p50, p99 ms', 'The others', 'The slow ones', 'Ratio of p99', 'Target', 'Result'],
  ]
  console.log(`\n${markdownTable(header, rows)}`)
}
