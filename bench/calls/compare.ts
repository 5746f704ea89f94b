import pg from 'pg'
import { openSession } from '../harness/databases.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'
import { type Call, type Input, inputs } from './inputs.ts'
import { type Run, type Send, type Way, ways } from './ways.ts'

interface Row {
  titles: string[]
  own: number
  floor: number
}

/** More connections than this slow the floor down. */
const floorPoolSize = 16

async function measureInput(fixtures: Fixtures, input: Input, chosen: Way[], options: Options): Promise<Row[]> {
  const { installed, connections = 64, ordered = false, effectsSql = 'select count(*) from ledger' } = input
  await using stack = new AsyncDisposableStack()
  const { url } = stack.use(await fixtures.copy(installed, 'http64', 0))
  const { endpoint } = await installed.startServer({ url, stack, workload: 'http64' })
  const api = { url: new URL(endpoint.url).origin, key: endpoint.key as string }
  const pool = new pg.Pool({ connectionString: url, max: floorPoolSize, idleTimeoutMillis: 0 })
  pool.on('error', () => {})
  stack.defer(() => pool.end())
  const session = stack.use(await openSession(url))
  let sent = 0
  let effects = 0

  function draw(): Call {
    const call = input.callAt(sent++)
    if (!call.refused && !call.uncounted) effects++
    return call
  }

  async function perSecond(send: Send, seconds: number): Promise<number> {
    const [start, before] = [performance.now(), sent]
    const next: Run['next'] = () => (performance.now() - start < seconds * 1000 ? draw() : undefined)
    const take: Run['take'] = (length) => Array.from({ length }, draw)
    const counted = await send({ databaseUrl: url, pool, api, connections, ordered, next, take })
    const took = typeof counted === 'number' ? counted : (performance.now() - start) / 1000
    const { found } = await session.row<{ found: number }>(`select (${effectsSql})::int as found`)
    if (found !== effects) throw new Error(`${input.title}: ${found} effects, expected ${effects}.`)
    return (sent - before) / took
  }

  const rates = new Map(chosen.flatMap(({ floor, send }) => [floor, send]).map((send) => [send, [] as number[]]))
  for (const send of rates.keys()) await perSecond(send, options.warmup / (send === ways.rest?.send ? 1 : 2))
  for (let round = 1; round <= options.rounds; round++) {
    for (const [send, all] of round % 2 === 1 ? rates : [...rates].toReversed()) {
      all.push(await perSecond(send, options.seconds / 2))
    }
  }
  const median = (send: Send): number => percentile(rates.get(send) ?? [], 50) ?? 0
  return chosen.map((way) => ({ titles: [input.title, way.title], own: median(way.send), floor: median(way.floor) }))
}

/** A row is named by its input, its way in, or both, as in `large:mcp`. */
export async function compareCalls(fixtures: Fixtures, options: Options): Promise<void> {
  const rows: Row[] = []
  for (const [name, input] of Object.entries(inputs)) {
    const chosen = Object.entries(ways)
      .filter(([way]) => input.everyWay || way === 'rest')
      .filter(([way]) => options.calls?.some((asked) => [name, way, `${name}:${way}`].includes(asked)) ?? true)
      .map(([, way]) => way)
    if (chosen.length === 0) continue
    for (const row of await measureInput(fixtures, input, chosen, options)) {
      console.error(`calls, ${row.titles.join(', ')}: ${formatNumber(row.own)} against ${formatNumber(row.floor)}`)
      rows.push(row)
    }
  }
  if (rows.length === 0) throw new Error(`--calls takes ${[...Object.keys(inputs), ...Object.keys(ways)].join(', ')}.`)
  const cells = rows
    .toSorted((a, b) => a.own / a.floor - b.own / b.floor)
    .map(({ titles, own, floor }) => [...titles, ...[own, floor].map(formatNumber), `${formatNumber(own / floor)}×`])
  console.log(`\n${markdownTable(['Input', 'Way in', 'Calls a second', 'Floor', 'Ratio'], cells)}`)
}
