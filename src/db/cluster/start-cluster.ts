import { readFile, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { serverAccount } from './account.ts'
import { createData } from './create-data.ts'
import { type BinariesRequest, findBinaries } from './find-binaries.ts'
import { freePort } from './free-port.ts'
import { lockFolder } from './lock-folder.ts'
import { clearEarlierRun, type Settings, startPostmaster } from './postmaster.ts'
import type { ServerHome } from './server-home.ts'

export interface ClusterOptions extends Omit<BinariesRequest, 'account'> {
  /** Where everything is kept. Data that is already there keeps the major version that made it. */
  dir: string
  /** Server settings, such as `{ max_connections: 300 }`. */
  settings?: Settings
  /** Variables for the server, which inherits none. */
  env?: Record<string, string>
}

export interface Cluster {
  /** The superuser's, with its password. Starting again on the same folder gives the same URL while the port is free. */
  url: string
  /** Holds `psql`, `pg_dump` and the rest. */
  binDir: string
  logFile: string
  /** Resolves when the server has ended, for whatever reason. */
  exited: Promise<void>
  /** Ends open sessions and shuts down cleanly. */
  stop(): Promise<void>
  /** Ends the server at once, losing what it has not written. The next start runs crash recovery. */
  crash(): Promise<void>
}

/**
 * Runs a private PostgreSQL server that ends when this process does. It listens on loopback behind a random password
 * that only the folder's owner can read. It has no Unix socket, whose path would be limited to about 100 bytes.
 */
export async function startCluster(options: ClusterOptions): Promise<Cluster> {
  const dir = resolve(options.dir)
  const unlock = await lockFolder(dir)
  try {
    const home = await prepareHome(dir, options)
    const password = await readFile(join(home.path, 'password'), 'utf8')
    await clearEarlierRun(home)
    const port = await choosePort(join(dir, 'port'))
    const settings = { ...options.settings, port, listen_addresses: '127.0.0.1', unix_socket_directories: '' }
    const server = await startPostmaster({ ...home, env: options.env }, settings)
    const exited = server.exited.then(unlock)
    const end = (signal: NodeJS.Signals): Promise<void> => {
      server.process.kill(signal)
      return exited
    }
    return {
      url: `postgres://postgres:${password}@127.0.0.1:${port}/postgres`,
      binDir: home.binDir,
      logFile: home.logFile,
      exited,
      stop: () => end('SIGINT'),
      crash: () => end('SIGQUIT'),
    }
  } catch (error) {
    await unlock()
    throw error
  }
}

async function prepareHome(dir: string, options: ClusterOptions): Promise<ServerHome> {
  const path = join(dir, 'server')
  const account = await serverAccount(path)
  const dataMajor = await readNumber(join(path, 'data', 'PG_VERSION'))
  const binDir = await findBinaries({ ...options, account, major: dataMajor ?? options.major })
  const home = { path, binDir, account, logFile: join(dir, 'postgres.log') }
  if (!dataMajor) await createData(home)
  return home
}

/** The last run's port if it is free, so that a saved connection keeps working. */
async function choosePort(file: string): Promise<number> {
  const host = '127.0.0.1'
  const port = await freePort(host, await readNumber(file)).catch(() => freePort(host))
  await writeFile(file, String(port))
  return port
}

async function readNumber(file: string): Promise<number | undefined> {
  try {
    return Number(await readFile(file, 'utf8')) || undefined
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}
