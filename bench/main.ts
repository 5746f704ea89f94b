import { mkdir, mkdtemp, rm } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { startCluster } from '../src/db/cluster/start-cluster.ts'
import { describeEnvironment } from './harness/environment.ts'
import { describe, figuresTable } from './harness/figures.ts'
import { createFixtures, type Fixtures } from './harness/fixtures.ts'
import { backlogFor, type Measurement, measure } from './harness/measure.ts'
import { type Options, parseOptions } from './harness/options.ts'
import { targetsTable } from './harness/targets.ts'
import { tune } from './harness/tune.ts'
import { interrupted } from './harness/wait-for.ts'
import { suites } from './suites.ts'

const clusterSettings = {
  fsync: 'on',
  synchronous_commit: 'on',
  shared_buffers: '512MB',
  // No checkpoint falls inside a measurement.
  max_wal_size: '4GB',
}

async function startOwnCluster(stack: AsyncDisposableStack): Promise<string> {
  // Beside the project, since the temporary folder may be in memory, where fsync is free.
  const parent = fileURLToPath(new URL('../.acta/', import.meta.url))
  await mkdir(parent, { recursive: true })
  const dir = stack.adopt(await mkdtemp(`${parent}bench-`), (path) => rm(path, { recursive: true }))
  const cluster = stack.adopt(await startCluster({ dir, settings: clusterSettings }), (started) => started.stop())
  return cluster.url
}

async function compare(fixtures: Fixtures, options: Options): Promise<void> {
  const { cells, rounds } = options
  const all: Measurement[] = []
  for (let round = 1; round <= rounds; round++) {
    // Back and forth, so that a machine that drifts favours nobody.
    for (const cell of round % 2 === 1 ? cells : cells.toReversed()) {
      const measurement = await measure(fixtures, cell, options)
      all.push(measurement)
      console.error(`round ${round}, ${cell.workload}, ${cell.contender.name}: ${describe(measurement)}`)
    }
  }

  const contenders = [...new Set(cells.map(({ contender }) => contender))]
  const names = contenders.map(({ name }) => name)
  const smallerBacklogs = contenders
    .filter(({ backlogShare }) => backlogShare < 1)
    .map((contender) => ` (${contender.name}: ${backlogFor(contender, options)})`)
  console.log(
    `- Backlog ${options.backlog}${smallerBacklogs.join('')}; HTTP for ${options.seconds} s after ${options.warmup} s of warm-up`,
  )
  console.log(`- Rounds: ${rounds}. Figures are medians, with their range. Every effect was counted in the database`)
  console.log(`\n${figuresTable(all, names, options.workloads)}\n\n${targetsTable(all)}`)
}

async function run(options: Options): Promise<void> {
  await using stack = new AsyncDisposableStack()
  const serverUrl = process.env.BENCH_DATABASE_URL || (await startOwnCluster(stack))
  console.log(await describeEnvironment(serverUrl))
  const fixtures = stack.use(createFixtures(serverUrl))
  if (options.tune) for (const cell of options.cells) await tune(fixtures, cell, options, options.rounds)
  else if (options.cells.length > 0) await compare(fixtures, options)
  for (const name of options.suites) await suites[name]?.run({ serverUrl, fixtures, options })
}

/** A failure while cleaning up wraps the one that caused it. */
function messagesOf(error: unknown): string[] {
  if (error instanceof SuppressedError) return [...messagesOf(error.suppressed), ...messagesOf(error.error)]
  return [error instanceof Error && error.message ? error.message : String(error)]
}

try {
  await run(parseOptions())
} catch (error) {
  console.error(interrupted.aborted ? 'Interrupted.' : messagesOf(error).join('\n'))
  process.exitCode = 1
}
