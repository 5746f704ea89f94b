import type { Contender, Launch, Services } from '../contenders/contender.ts'
import type { Settings } from '../peers/settings.ts'
import { chargeAt, type WorkloadName, workloads } from '../workloads.ts'
import { assertEffects } from './count-effects.ts'
import { openSession, type Session, vacuumFilledTables } from './databases.ts'
import type { Fixtures } from './fixtures.ts'
import { sendLoad } from './load.ts'
import { percentile } from './percentile.ts'
import { waitFor } from './wait-for.ts'

export interface Sizes {
  backlog: number
  seconds: number
  warmup: number
}

export interface Cell {
  contender: Contender
  workload: WorkloadName
  settings?: Settings
}

interface Timing {
  perSecond: number
  /** Milliseconds, for HTTP workloads. */
  p50?: number
  p99?: number
}

export interface Measurement extends Timing {
  contender: string
  workload: WorkloadName
  memory: { role: string; megabytes: number | undefined }[]
}

interface Run {
  timing: Timing
  submitted: number
  services: Services
}

export function backlogFor(contender: Contender, sizes: Sizes): number {
  return Math.ceil(sizes.backlog * contender.backlogShare)
}

/** Measures one contender on one workload, on new processes and a new database, then counts the effects. */
export async function measure(fixtures: Fixtures, cell: Cell, sizes: Sizes): Promise<Measurement> {
  const { contender, workload, settings } = cell
  const { connections } = workloads[workload]
  const backlog = connections ? 0 : backlogFor(contender, sizes)
  await using database = await fixtures.copy(contender, workload, backlog)
  await using session = await openSession(database.url)
  await using stack = new AsyncDisposableStack()

  const launch = { url: database.url, workload, settings, stack }
  const { timing, submitted, services } = connections
    ? await serve(contender, launch, session, sizes)
    : await drain(contender, launch, session, backlog)
  const memory = await Promise.all(
    services.map(async ([role, service]) => ({ role, megabytes: await service.peakMegabytes() })),
  )

  // Stopped first, so that a late duplicate is counted and a peer's batched completions are written.
  await stack.disposeAsync()
  await assertEffects(session, contender, workload, submitted)
  return { contender: contender.name, workload, ...timing, memory }
}

/** Timed from the first effect to the last by the database's clock, so neither start-up nor polling is in it. */
async function drain(contender: Contender, launch: Launch, session: Session, backlog: number): Promise<Run> {
  const services = await contender.startWorkers(launch)
  const patience = { everyMs: 250, timeoutMs: 60_000 + backlog * 5 }
  await waitFor(`${contender.name} to drain its backlog`, patience, async () => {
    for (const [, service] of services) service.assertRunning()
    // The sequence is free to read, but also counts what was rolled back or is not yet committed.
    const { done } = await session.row<{ done: boolean }>(
      `select case when last_value >= $1 then (select count(*) >= $1 from ledger) end as done from ledger_id_seq`,
      [backlog],
    )
    return done
  })
  const { seconds } = await session.row<{ seconds: number }>(
    'select extract(epoch from max(created_at) - min(created_at))::float8 as seconds from ledger',
  )
  return { timing: { perSecond: backlog / seconds }, submitted: backlog, services }
}

async function serve(contender: Contender, launch: Launch, session: Session, sizes: Sizes): Promise<Run> {
  const { connections = 1 } = workloads[launch.workload]
  const { endpoint, services } = await contender.startServer(launch)
  let submitted = 0

  async function load(connections: number, seconds: number): Promise<Timing> {
    const start = performance.now()
    const end = start + seconds * 1000
    const nextBody = (): string | undefined =>
      performance.now() < end ? JSON.stringify(chargeAt(launch.workload, submitted++)) : undefined
    const latencies = await sendLoad({ endpoint, connections, expectedStatus: 200, nextBody })
    const perSecond = latencies.length / ((performance.now() - start) / 1000)
    return { perSecond, p50: percentile(latencies, 50), p99: percentile(latencies, 99) }
  }

  // One connection sends too few requests to warm up the JIT compiler.
  await load(64, sizes.warmup / 4)
  // A server in use has statistics. Without them pg-boss's claim reads its whole table.
  await vacuumFilledTables(session)
  await load(64, (sizes.warmup * 3) / 4)
  const timing = await load(connections, sizes.seconds)
  return { timing, submitted, services }
}
