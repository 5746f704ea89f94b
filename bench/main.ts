import { compareOrTune } from './harness/compare.ts'
import { describeEnvironment } from './harness/environment.ts'
import { createFixtures } from './harness/fixtures.ts'
import { type Options, parseOptions } from './harness/options.ts'
import { startOwnCluster } from './harness/own-cluster.ts'
import { interrupted } from './harness/wait-for.ts'
import { suites } from './suites.ts'

async function run(options: Options): Promise<void> {
  await using stack = new AsyncDisposableStack()
  const serverUrl = process.env.BENCH_DATABASE_URL || (await startOwnCluster(stack))
  console.log(await describeEnvironment(serverUrl))
  const fixtures = stack.use(createFixtures(serverUrl))
  if (options.cells.length > 0) await compareOrTune(fixtures, options)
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
