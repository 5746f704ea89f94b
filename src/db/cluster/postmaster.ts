import { type ChildProcess, execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { UserError } from '../../base/user-error.ts'
import { type ServerHome, spawnInHome } from './server-home.ts'

export type Settings = Record<string, string | number>

export interface Postmaster {
  process: ChildProcess
  exited: Promise<void>
}

const pollMs = 25
const leftoverWaitMs = 30_000

/** Starts the server and waits until it takes connections, which may include crash recovery. */
export async function startPostmaster(home: ServerHome, settings: Settings): Promise<Postmaster> {
  const options = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`])
  const deadline = Date.now() + leftoverWaitMs
  for (;;) {
    const server = spawnInHome(home, 'postgres', (path) => ['-D', `${path}/data`, ...options])
    await once(server, 'spawn')
    const exited = new Promise<void>((resolve) => server.once('exit', () => resolve()))
    stopWhenOwnerDies(server)
    if (await becomesReady(home, server)) return { process: server, exited }

    const log = await readFile(home.logFile, 'utf8')
    // The backends of a killed server take a moment to notice, and PostgreSQL will not start beside them.
    const leftovers = log.includes('pre-existing shared memory block')
    if (!leftovers || Date.now() > deadline) throw new UserError(`PostgreSQL did not start:\n${log}`)
    await sleep(250)
  }
}

async function becomesReady(home: ServerHome, server: ChildProcess): Promise<boolean> {
  while (server.exitCode === null && server.signalCode === null) {
    if ((await readPidFile(home))?.status === 'ready') return true
    await sleep(pollMs)
  }
  return false
}

/** A shell waits on a pipe from this process. The pipe closes however this process ends, even by SIGKILL. */
function stopWhenOwnerDies(server: ChildProcess): void {
  const watchdog = spawn('/bin/sh', ['-c', 'read _; kill -INT "$0"', String(server.pid)], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  })
  server.once('exit', () => watchdog.kill())
}

/**
 * The caller holds the folder's lock, so a server that still runs here has lost its owner. The recorded process id
 * may by now be a stranger's, so it is signalled only while a server answers on the recorded port.
 */
export async function clearEarlierRun(home: ServerHome): Promise<void> {
  const earlier = await readPidFile(home)
  if (earlier && (await answers(home, earlier.port))) {
    const deadline = Date.now() + leftoverWaitMs
    interrupt(earlier.pid)
    while ((await answers(home, earlier.port)) && Date.now() < deadline) await sleep(pollMs)
  }
  // Safe: PostgreSQL also checks, through shared memory, that no process is left on this data.
  await rm(pidFileOf(home), { force: true })
}

function interrupt(pid: number): void {
  try {
    process.kill(pid, 'SIGINT')
  } catch {
    // It has just ended by itself.
  }
}

function answers(home: ServerHome, port: string): Promise<boolean> {
  const args = ['--host=127.0.0.1', `--port=${port}`, '--username=postgres']
  const startingOrStopping = 1
  return new Promise((resolve) => {
    execFile(join(home.binDir, 'pg_isready'), args, (error) => resolve(!error || error.code === startingOrStopping))
  })
}

const pidFileOf = (home: ServerHome): string => join(home.path, 'data', 'postmaster.pid')

async function readPidFile(home: ServerHome): Promise<{ pid: number; port: string; status?: string } | undefined> {
  const text = await readFile(pidFileOf(home), 'utf8').catch(() => '')
  const [pid, , , port, , , , status] = text.split('\n')
  return Number(pid) > 0 && port ? { pid: Number(pid), port, status: status?.trim() } : undefined
}
