import { fileURLToPath } from 'node:url'
import { installation } from '../calls/installations.ts'
import { openSession } from '../harness/databases.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import { type Endpoint, sendLoad } from '../harness/load.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'
import { startService } from '../harness/processes.ts'
import { chargeAt, OPENING_BALANCE } from '../workloads.ts'

const target = 0.8
const works = [
  {
    title: '`validate`',
    path: '/actions/charge/validate',
    inputAt: (index: number): object => chargeAt('http64', index),
    expectedText: '"valid":true',
    recorded: false,
  },
  {
    title: 'A read-only action',
    path: '/actions/get_balance/execute',
    inputAt: (index: number): object => ({ user_id: chargeAt('http64', index).user_id }),
    expectedText: String(OPENING_BALANCE),
    recorded: true,
  },
]

export async function compareLookups(fixtures: Fixtures, options: Options): Promise<void> {
  const installed = installation('../lookups', [])
  await using stack = new AsyncDisposableStack()
  const { url } = stack.use(await fixtures.copy(installed, 'http64', 0))
  const { endpoint: own } = await installed.startServer({ url, stack, workload: 'http64' })
  const script = fileURLToPath(new URL('bare-server.ts', import.meta.url))
  const bare: Endpoint = { url: stack.use(await startService({ script, args: [url] }, 'peer ready')).url as string }
  let records = 0

  const rows: string[][] = []
  for (const { title, path, inputAt, expectedText, recorded } of works) {
    async function perSecond(server: Endpoint, seconds: number): Promise<number> {
      const endpoint = { ...server, url: new URL(path, server.url).href }
      const start = performance.now()
      let sent = 0
      const nextBody = (): string | undefined =>
        performance.now() - start < seconds * 1000 ? JSON.stringify(inputAt(sent++)) : undefined
      await sendLoad({ endpoint, connections: 64, expectedStatus: 200, expectedText, nextBody })
      if (recorded && server === own) records += sent
      return sent / ((performance.now() - start) / 1000)
    }

    const sides = [own, bare].map((server) => ({ server, rates: [] as number[] }))
    for (const { server } of sides) await perSecond(server, options.warmup)
    for (let round = 1; round <= options.rounds; round++) {
      for (const { server, rates } of round % 2 === 1 ? sides : sides.toReversed()) {
        rates.push(await perSecond(server, options.seconds))
      }
    }
    const [rate = 0, peer = 0] = sides.map(({ rates }) => percentile(rates, 50))
    const verdict = rate / peer >= target ? 'Met' : 'Missed'
    rows.push([title, formatNumber(rate), formatNumber(peer), `${formatNumber(rate / peer)}×`, `${target}×`, verdict])
  }

  await using session = await openSession(url)
  const { found } = await session.row<{ found: number }>(`select (${installed.successesSql(records)})::int as found`)
  if (found !== records) throw new Error(`${found} look-ups were recorded, expected ${records}.`)
  console.log(
    `\n${markdownTable(['Calls a second, 64 connections', 'acta', 'bare', 'Ratio', 'Target', 'Result'], rows)}`,
  )
}
