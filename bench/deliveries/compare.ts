import { formatNumber, markdownTable } from '../harness/format.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'
import { actaDeliverer, bareDeliverer, graphileDeliverer, measureDeliveries } from './measure.ts'

const target = 2
const tuned = [graphileDeliverer(64, 4000)]
const candidates = [24, 64, 256, 512].flatMap((concurrency) =>
  [1000, 4000].map((size) => graphileDeliverer(concurrency, size)),
)

export async function compareDeliveries(serverUrl: string, { rounds, backlog, tune }: Options): Promise<void> {
  const rows = [actaDeliverer, bareDeliverer, ...(tune ? candidates : tuned)].map((deliverer) => ({
    deliverer,
    rates: [] as number[],
  }))
  for (let round = 1; round <= rounds; round++) {
    for (const { deliverer, rates } of round % 2 === 1 ? rows : rows.toReversed()) {
      rates.push(await measureDeliveries(serverUrl, deliverer, backlog))
      console.error(`round ${round}, deliveries, ${deliverer.name}: ${formatNumber(rates.at(-1))} per second`)
    }
  }
  const [own = 0, , ...peers] = rows.map(({ rates }) => percentile(rates, 50) ?? 0)
  const ratio = own / Math.max(...peers)
  const cells = rows.map(({ deliverer, rates }) => [
    deliverer.name,
    ...[50, 0, 100].map((percent) => formatNumber(percentile(rates, percent))),
  ])
  console.log(`\n${markdownTable([`Deliveries a second, of ${backlog}`, 'Median', 'Least', 'Most'], cells)}`)
  console.log(
    `\nacta / graphile-worker: ${formatNumber(ratio)}×. At least ${target}×: ${ratio >= target ? 'met' : 'missed'}.`,
  )
}
