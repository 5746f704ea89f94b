import { execFile } from 'node:child_process'
import { chmod, mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { openSession } from '../harness/databases.ts'
import { createFixtures } from '../harness/fixtures.ts'
import { formatNumber } from '../harness/format.ts'
import { startOwnCluster } from '../harness/own-cluster.ts'
import type { Bench } from '../suites.ts'
import { compareUnder, timeStatement } from './compare.ts'

const FLUSH_MS = 2

/** `commit_delay` would not do: it sleeps before the flush, so commits that arrive meanwhile join it for free. */
export async function compareOnSlowDisk({ serverUrl, options }: Bench): Promise<void> {
  await using stack = new AsyncDisposableStack()
  const env = { LD_PRELOAD: await buildSlowFlush(stack) }
  const slowUrl = await startOwnCluster(stack, { major: await majorOf(serverUrl), env })
  const flushMs = await timeFlush(slowUrl)
  if (flushMs < FLUSH_MS * 0.75)
    throw new Error(`A flush took ${formatNumber(flushMs)} ms, so the delay is not at work.`)
  console.log(`\n## Slow disk\n\n- A WAL flush takes ${formatNumber(flushMs)} ms (median, measured)`)
  await compareUnder('slow-disk', stack.use(createFixtures(slowUrl)), options)
}

async function buildSlowFlush(stack: AsyncDisposableStack): Promise<string> {
  const folder = stack.adopt(await mkdtemp(join(tmpdir(), 'acta-bench-')), (path) => rm(path, { recursive: true }))
  // The server may run under another account.
  await chmod(folder, 0o755)
  const library = join(folder, 'slow-flush.so')
  const source = fileURLToPath(new URL('slow-flush.c', import.meta.url))
  await promisify(execFile)('cc', [
    '-shared',
    '-fPIC',
    `-DFLUSH_MICROSECONDS=${FLUSH_MS * 1000}`,
    '-o',
    library,
    source,
  ])
  return library
}

async function majorOf(url: string): Promise<number> {
  await using session = await openSession(url)
  const query = `select current_setting('server_version_num')::int / 10000 as major`
  return (await session.row<{ major: number }>(query)).major
}

/** How much longer a commit takes when it waits for the disk. */
async function timeFlush(url: string): Promise<number> {
  const commit = (waits: 'on' | 'off'): Promise<number> =>
    timeStatement(url, `set local synchronous_commit = ${waits}; select pg_logical_emit_message(true, 'bench', '')`)
  return (await commit('on')) - (await commit('off'))
}
