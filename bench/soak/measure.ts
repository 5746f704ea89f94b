import { randomUUID } from 'node:crypto'
import { arrive, expectStatus, saturate } from '../harness/callers.ts'
import { vacuumFilledTables } from '../harness/databases.ts'
import { type Deployment, deploy } from '../harness/deployment.ts'
import { type Fixtures, seedStates } from '../harness/fixtures.ts'
import { formatNumber } from '../harness/format.ts'
import type { Options } from '../harness/options.ts'
import { chargeAt } from '../workloads.ts'
import { progressHead, progressRow, verdictTables } from './report.ts'
import { type Sample, takeSample } from './sample.ts'

const share = 0.7
const states = 10_000
const sampleSeconds = 10
const progressRows = 15

/** Every second call has an idempotency key, and every tenth changes a state. */
function trafficFor({ charge }: Deployment): { call(): Promise<void>; stateChanges(): number } {
  let calls = 0
  let changes = 0
  return {
    async call() {
      const idempotencyKey = ++calls % 2 === 0 ? randomUUID() : undefined
      const input = calls % 10 === 0 ? { user_id: chargeAt('state', changes++ % states).user_id } : undefined
      expectStatus(await charge(input ? 'charge_with_state' : 'charge', { wait: 30, idempotencyKey, input }), 200)
    },
    stateChanges: () => changes,
  }
}

export async function measureSoak(fixtures: Fixtures, { minutes, seconds, warmup }: Options): Promise<void> {
  await using deployment = await deploy(fixtures)
  const { session, contender, command } = deployment
  await seedStates(session, contender, 'state', states)
  const { call, stateChanges } = trafficFor(deployment)
  await saturate(64, warmup, call)
  await vacuumFilledTables(session)
  const peak = await saturate(64, seconds, call)
  await command('retention', 'set', '--tenant', 'bench', '--minutes', '1')
  const rate = `${formatNumber(share * peak)} calls a second, ${share * 100}% of the peak of ${formatNumber(peak)}`
  console.log(`\nSoak: ${minutes} minutes at ${rate}, keeping records for one minute.\n\n${progressHead}`)

  const perSample = Math.round(share * peak * Math.min(sampleSeconds, minutes * 20))
  const samplesPerRow = Math.ceil((minutes * 60) / sampleSeconds / progressRows)
  const samples: Sample[] = []
  const start = performance.now()
  let latencies: number[] = []
  await arrive(share * peak, minutes * 60, async (dueAt) => {
    await call()
    if (latencies.push(performance.now() - dueAt) < perSample) return
    const measured = latencies
    latencies = []
    samples.push(await takeSample(deployment, (performance.now() - start) / 60_000, measured))
    if (samples.length % samplesPerRow === 0) console.log(progressRow(samples.slice(-samplesPerRow)))
  })

  const effects = await deployment.countEffects()
  const { transitions } = await session.row<{ transitions: number }>(
    'select count(*)::int as transitions from acta.state_transitions',
  )
  if (transitions !== stateChanges()) throw new Error(`${transitions} transitions, expected ${stateChanges()}.`)
  console.log(`\n${verdictTables(samples)}\n\nAll ${effects} effects and ${transitions} transitions were counted.`)
}
