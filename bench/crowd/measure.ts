import { arrive, expectStatus } from '../harness/callers.ts'
import { deploy } from '../harness/deployment.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import type { Options } from '../harness/options.ts'
import { waitFor } from '../harness/wait-for.ts'
import { follow } from './follow.ts'

const mostMegabytes = 500
const arrivalsPerSecond = 3000
const patience = { everyMs: 100, timeoutMs: 300_000 }

/** The workers are paused until every request waits, and then all outcomes come at once. */
export async function measureCrowd(fixtures: Fixtures, { waiters }: Options): Promise<void> {
  await using deployment = await deploy(fixtures)
  const { api, worker, key, session, command, charge } = deployment
  using stack = new DisposableStack()
  const followers = await Promise.all(
    Array.from({ length: Math.ceil(waiters / 10) }, async () => stack.use(await follow(api.url as string, key))),
  )
  await command('pause')

  async function resumeOnceAllWait(): Promise<{ heldMegabytes?: number; resumedAt: number }> {
    await waitFor('every request to be accepted', patience, async () => {
      const queue = await session.row<{ n: number }>('select count(*)::int as n from acta.execution_queue')
      return queue.n === waiters
    })
    const heldMegabytes = await api.residentMegabytes()
    await command('resume')
    return { heldMegabytes, resumedAt: performance.now() }
  }

  const [{ heldMegabytes, resumedAt }] = await Promise.all([
    resumeOnceAllWait(),
    arrive(arrivalsPerSecond, waiters / arrivalsPerSecond, async () => {
      const answer = await charge('charge', { wait: 60 })
      expectStatus(answer, 200)
      if (!answer.text.includes('"ledger_id"')) throw new Error(`A waiter got no outcome:\n${answer.text}`)
    }),
  ])
  const sinceResume = (): string => `${formatNumber((performance.now() - resumedAt) / 1000)} s`
  const answeredAfter = sinceResume()
  await waitFor('every stream to have every outcome', patience, async () =>
    followers.every((follower) => follower.outcomes() === waiters),
  )
  const streamedAfter = sinceResume()
  await deployment.countEffects()

  const [apiPeak = Number.NaN, workerPeak = Number.NaN] = [await api.peakMegabytes(), await worker.peakMegabytes()]
  const memory = (megabytes: number): string[] => [
    `${formatNumber(megabytes)} MB`,
    `under ${mostMegabytes} MB`,
    megabytes < mostMegabytes ? 'Met' : 'Missed',
  ]
  const rows = [
    ['API, while all wait', ...memory(heldMegabytes ?? Number.NaN)],
    ['API, at its peak', ...memory(apiPeak)],
    ['Worker, at its peak', ...memory(workerPeak)],
    ['Every waiter has its outcome', `after ${answeredAfter}`, 'none dropped', 'Met'],
    [`Every stream has all ${waiters} outcomes, in order`, `after ${streamedAfter}`, 'none dropped', 'Met'],
  ]
  const title = `${waiters} waiting requests, ${followers.length} open streams`
  console.log(`\n${markdownTable([title, 'Measured', 'Target', 'Result'], rows)}`)
}
