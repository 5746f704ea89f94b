import { fileURLToPath } from 'node:url'
import { arrive, expectStatus, saturate } from '../harness/callers.ts'
import { deploy } from '../harness/deployment.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'

interface Case {
  title: string
  action: string
  wait?: number
  /** Of the measurement's length. */
  share: number
}

const cases: Case[] = [
  { title: 'Heavy action', action: 'heavy_charge', share: 1 },
  { title: 'Heavy action, waiting', action: 'heavy_charge', wait: 60, share: 1 },
  { title: 'Light action, waiting', action: 'charge', wait: 60, share: 0.25 },
]
const factor = 4
const mostConnections = 10_000
const limits = { refusalMs: 250, megabytes: 500, backlogGrowth: 1.1 }

async function measureCase(fixtures: Fixtures, { title, action, wait, share }: Case, options: Options) {
  await using deployment = await deploy(fixtures, fileURLToPath(new URL('.', import.meta.url)), mostConnections)
  const { charge, callers, session, api } = deployment
  const callAndWait = async (): Promise<void> => expectStatus(await charge(action, { wait: 60 }), 200)
  await saturate(64, options.warmup / 2, callAndWait)
  const capacity = await saturate(64, options.warmup, callAndWait)

  const seconds = options.seconds * 10 * share
  const accepted: number[] = []
  const refused: number[] = []
  const backlogs: number[] = []
  let unsent = 0
  await Promise.all([
    arrive(factor * capacity, seconds, async (dueAt) => {
      if (callers.areAllBusy) return void unsent++
      const answer = await charge(action, { wait })
      expectStatus(answer, 200, 202, 429, 503)
      const isRefused = answer.status >= 400
      if (isRefused && !/\r\nretry-after: \d+/i.test(answer.text)) throw new Error(`No Retry-After:\n${answer.text}`)
      ;(isRefused ? refused : accepted).push(performance.now() - dueAt)
    }),
    arrive(2, seconds, async () => {
      backlogs.push((await session.row<{ n: number }>('select count(*)::int as n from acta.execution_queue')).n)
    }),
  ])
  await deployment.countEffects()

  const megabytes = (await api.peakMegabytes()) ?? Number.NaN
  const lastThird = Math.ceil(backlogs.length / 3)
  const [early, late] = [backlogs.slice(0, -lastThird), backlogs.slice(-lastThird)].map((part) => Math.max(...part))
  const isMet =
    (percentile(refused, 99) ?? Number.POSITIVE_INFINITY) <= limits.refusalMs &&
    megabytes < limits.megabytes &&
    (late as number) <= limits.backlogGrowth * (early as number)
  const shown = (latencies: number[]): string =>
    latencies.length === 0
      ? 'none'
      : `${latencies.length}: ${[50, 99].map((p) => formatNumber(percentile(latencies, p))).join(', ')}`
  return [
    `${title}, ${seconds} s`,
    ...[formatNumber(capacity), shown(accepted), shown(refused), String(unsent), `${early}, ${late}`],
    ...[formatNumber(megabytes), isMet ? 'Met' : 'Missed'],
  ]
}

export async function measureOverload(fixtures: Fixtures, options: Options): Promise<void> {
  const rows: string[][] = []
  for (const one of cases) {
    rows.push(await measureCase(fixtures, one, options))
    console.error(rows.at(-1)?.join(' | '))
  }
  const header = [
    ...[`${factor}× the capacity`, 'Capacity per second', 'Accepted: p50, p99 ms', 'Refused: p50, p99 ms', 'Not sent'],
    ...['Highest backlog: before, in the last third', 'API peak MB', 'Result'],
  ]
  console.log(`\n${markdownTable(header, rows)}

Target: 429 or 503 with Retry-After, within ${limits.refusalMs} ms at p99; under ${limits.megabytes} MB; a backlog that has stopped growing.
Every accepted call took effect once, and no refused one did. A call is not sent while ${mostConnections} are unanswered.`)
}
