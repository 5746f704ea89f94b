import { once } from 'node:events'
import { chown, copyFile, mkdir, readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import pg from 'pg'
import { serverAccount } from '../../src/db/cluster/account.ts'
import { spawnInHome } from '../../src/db/cluster/server-home.ts'
import { startCluster } from '../../src/db/cluster/start-cluster.ts'
import { startProxy } from '../support/proxy.ts'
import { until } from './until.ts'

const settings = {
  max_connections: 300,
  // Never relaxed: while there is no standby, commits wait for one.
  synchronous_standby_names: 'standby',
  wal_keep_size: '1GB',
  wal_retrieve_retry_interval: '100ms',
}

export const synchronousStandby = "select from pg_stat_replication where sync_state = 'sync' and state = 'streaming'"

export async function queryOnce(url, text) {
  const client = new pg.Client(url)
  await client.connect()
  return (await client.query(text).finally(() => client.end())).rows
}

/** A primary and its synchronous standby, which replicates through a proxy. */
export class Servers {
  primary
  standby
  replication
  /** Told the primary's URL whenever it may have changed. */
  onMoved = (_url) => {}
  #root
  #signal
  #made = 0

  constructor(root, signal) {
    this.#root = root
    this.#signal = signal
  }

  async start() {
    this.primary = await this.#startIn(this.#newDir())
    this.replication = await startProxy(this.primary.url)
    await this.#buildStandby()
  }

  async restartPrimary() {
    this.#follow(await this.#startIn(this.primary.dir))
    await this.#untilSynchronous()
  }

  /** The primary must have crashed. What it sent that the standby has not yet received is lost. */
  async promoteStandby() {
    const lost = this.primary
    for (const link of this.replication.links) link.cut()
    await queryOnce(this.standby.url, 'select pg_promote()')
    this.#follow(this.standby)
    await Promise.all([this.#buildStandby(), rm(lost.dir, { recursive: true })])
  }

  async stop() {
    await Promise.all([this.primary?.crash(), this.standby?.crash(), this.replication?.close()])
  }

  #follow(primary) {
    this.primary = primary
    this.replication.retarget(primary.url)
    this.onMoved(primary.url)
  }

  #newDir() {
    return join(this.#root, `postgres-${++this.#made}`)
  }

  async #startIn(dir) {
    const major = Number(process.env.TEST_POSTGRES_MAJOR) || undefined
    return { ...(await startCluster({ dir, major, settings, signal: this.#signal, onNotice: console.log })), dir }
  }

  /** Lays a copy of the primary where `startCluster` looks for its data. */
  async #buildStandby() {
    const dir = this.#newDir()
    const path = join(dir, 'server')
    const account = await serverAccount(path)
    const home = { path, account, binDir: this.primary.binDir, logFile: join(dir, 'backup.log') }
    await mkdir(path, { recursive: true, mode: 0o700 })
    if (account) await chown(path, account.uid, account.gid)
    await copyFile(join(this.primary.dir, 'server', 'password'), join(path, 'password'))
    const backup = spawnInHome(home, 'pg_basebackup', (homePath) => [
      `--dbname=${this.replication.url}?application_name=standby`,
      `--pgdata=${homePath}/data`,
      '--write-recovery-conf',
      '--checkpoint=fast',
      // A streaming copy would itself count as the synchronous standby.
      '--wal-method=fetch',
      '--no-manifest',
      '--no-sync',
    ])
    const [code] = await once(backup, 'exit', { signal: this.#signal }).finally(() => backup.kill())
    if (code !== 0) throw new Error(`pg_basebackup failed:\n${await readFile(home.logFile, 'utf8')}`)
    this.standby = await this.#startIn(dir)
    await this.#untilSynchronous()
  }

  #untilSynchronous() {
    return until(async () => (await queryOnce(this.primary.url, synchronousStandby)).length > 0, this.#signal)
  }
}
