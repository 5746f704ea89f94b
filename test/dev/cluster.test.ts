import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdir, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import pg from 'pg'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { packageRoot } from '../../src/base/package-root.ts'
import { startCluster } from '../../src/db/cluster/start-cluster.ts'
import { canRunCluster } from './support.ts'

const clusterTest = test.runIf(await canRunCluster())
let closedFolder: string
let dir: string
let cluster: Awaited<ReturnType<typeof startCluster>> | undefined

async function query(url: string, text: string) {
  const client = new pg.Client(url)
  await client.connect()
  return client
    .query(text)
    .then((result) => result.rows)
    .finally(() => client.end())
}

const pidFile = () => join(dir, 'server/data/postmaster.pid')

/** Starts the cluster from another process, which the test can kill. */
async function startOwner() {
  const script = `
    const { startCluster } = await import('./dist/db/cluster/start-cluster.js')
    console.log((await startCluster({ dir: process.argv[1] })).url)`
  const owner = spawn(process.execPath, ['--input-type=module', '-e', script, dir], { cwd: packageRoot })
  const [line] = await once(owner.stdout, 'data')
  return { owner, url: String(line).trim() }
}

beforeAll(async () => {
  closedFolder = await mkdtemp(join(tmpdir(), 'acta-cluster-'))
  dir = join(closedFolder, `it's a "long" $path é ${'x'.repeat(120)}`, '.acta')
})
afterEach(() => cluster?.stop())
afterAll(() => rm(closedFolder, { recursive: true }))

clusterTest('starts in an awkward path that only its owner can enter, after an interrupted first start', async () => {
  await mkdir(dir, { recursive: true, mode: 0o700 })
  await mkdir(join(dir, 'server/data.new/base'), { recursive: true })
  cluster = await startCluster({ dir, settings: { max_connections: 17 } })
  expect(
    await query(
      cluster.url,
      `select current_setting('fsync') as fsync, current_setting('server_encoding') as encoding,
         current_setting('max_connections') as connections, lower('É') as lowered`,
    ),
  ).toEqual([{ fsync: 'on', encoding: 'UTF8', connections: '17', lowered: 'é' }])
  expect((await stat(closedFolder)).mode & 0o777).toBe(0o700)
})

clusterTest('refuses a client without the password, which others cannot read', async () => {
  cluster = await startCluster({ dir })
  const guess = Object.assign(new URL(cluster.url), { password: 'postgres' })
  await expect(query(guess.href, 'select 1')).rejects.toThrow(/password authentication failed/)
  expect((await stat(join(dir, 'server/password'))).mode & 0o777).toBe(0o600)
})

clusterTest('keeps its data, URL and version across a crash', async () => {
  const first = await startCluster({ dir })
  await query(first.url, `create table kept as select current_setting('server_version') as version`)
  await first.crash()
  cluster = await startCluster({ dir, major: 16 })
  expect(cluster.url).toBe(first.url)
  expect(await query(cluster.url, `select version = current_setting('server_version') as same from kept`)).toEqual([
    { same: true },
  ])
})

clusterTest('refuses a second owner and leaves the first running', async () => {
  cluster = await startCluster({ dir })
  await expect(startCluster({ dir })).rejects.toThrow(/Another Acta process is using the database/)
  expect(await query(cluster.url, 'select 1 as one')).toEqual([{ one: 1 }])
})

clusterTest('ends when its owner is killed, and starts again', async () => {
  const { owner, url } = await startOwner()
  owner.kill('SIGKILL')
  await expect.poll(() => query(url, 'select 1').catch((error) => error.code), { timeout: 20_000 }).toBe('ECONNREFUSED')
  cluster = await startCluster({ dir })
  expect(await query(cluster.url, 'select 1 as one')).toEqual([{ one: 1 }])
})

clusterTest('recovers from a killed server whose process id now belongs to a stranger', async () => {
  const first = await startCluster({ dir })
  const [pid, ...rest] = (await readFile(pidFile(), 'utf8')).split('\n')
  process.kill(Number(pid), 'SIGKILL')
  await first.exited
  const stranger = spawn('sleep', ['60'])
  await writeFile(pidFile(), [stranger.pid, ...rest].join('\n'))
  cluster = await startCluster({ dir })
  expect(await query(cluster.url, 'select 1 as one')).toEqual([{ one: 1 }])
  stranger.kill('SIGTERM')
  expect(await once(stranger, 'exit')).toEqual([null, 'SIGTERM'])
})

clusterTest('reports why the server did not start', async () => {
  await expect(startCluster({ dir, settings: { no_such_setting: 1 } })).rejects.toThrow(/no_such_setting/)
})
