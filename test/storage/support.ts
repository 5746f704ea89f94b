import { spawn, spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { S3 } from '@aws-sdk/client-s3'
import { listBlobs, readBlob } from '../../src/blobs/read.ts'
import { freePort } from '../../src/db/cluster/free-port.ts'

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')

export async function upload({ url, key }, body, query = '', headers = {}) {
  const init = { method: 'POST', body, duplex: 'half', headers: { authorization: `Bearer ${key}`, ...headers } }
  const response = await fetch(`${url}/blobs${query}`, init)
  return { status: response.status, headers: response.headers, body: await response.json() }
}

export async function download({ url, key }, id) {
  const response = await fetch(`${url}/blobs/${id}/content`, { headers: { authorization: `Bearer ${key}` } })
  return { status: response.status, headers: response.headers, bytes: Buffer.from(await response.arrayBuffer()) }
}

/** An upload whose body the test writes itself. */
export function beginUpload({ url, key }, headers = {}) {
  const sending = request(`${url}/blobs`, { method: 'POST', headers: { authorization: `Bearer ${key}`, ...headers } })
  sending.on('error', () => {}).flushHeaders()
  return sending
}

export const hasSeaweed = spawnSync('weed', ['version']).status === 0

/** SeaweedFS on loopback, with one bucket. */
export async function startSeaweed() {
  const folder = mkdtempSync(join(tmpdir(), 'acta-s3-'))
  const credentials = { accessKeyId: 'test-key', secretAccessKey: 'test-secret' }
  const identity = {
    name: 'test',
    credentials: [{ accessKey: 'test-key', secretKey: 'test-secret' }],
    actions: ['Admin'],
  }
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }))
  const names = ['s3', 'master', 'volume', 'filer'].flatMap((server) => [`${server}.port`, `${server}.port.grpc`])
  const free = new Set()
  while (free.size < names.length) free.add(await freePort('127.0.0.1'))
  const ports = [...free]
  const flags = [
    ...names.map((name, index) => `-${name}=${ports[index]}`),
    ...['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-s3.ip.bind=127.0.0.1', '-master.telemetry=false', '-s3'],
    ...['-s3.port.iceberg=0', '-master.volumeSizeLimitMB=64', '-volume.max=32', '-volume.minFreeSpace=0'],
    ...[`-dir=${folder}`, `-s3.config=${folder}/s3.json`],
    ...[`-filer.localSocket=${folder}/filer.sock`, `-s3.localSocket=${folder}/s3.sock`],
  ]
  const server = spawn('weed', ['server', ...flags], { cwd: folder, stdio: 'ignore' })
  const exited = once(server, 'exit')
  async function stop() {
    server.kill('SIGKILL')
    await exited
    rmSync(folder, { recursive: true })
  }

  const endpoint = `http://127.0.0.1:${ports[0]}`
  const client = new S3({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true, defaultsMode: 'standard' })
  const Bucket = 'acta'
  for (const deadline = Date.now() + 120_000; ; await sleep(200)) {
    try {
      await client.headBucket({ Bucket }).catch(() => client.createBucket({ Bucket }))
      await client.putObject({ Bucket, Key: 'probe', Body: Buffer.alloc(100_000) })
      await client.deleteObject({ Bucket, Key: 'probe' })
      break
    } catch (error) {
      if (server.exitCode === null && Date.now() < deadline) continue
      await stop()
      throw error
    }
  }
  const env = {
    ACTA_S3_ENDPOINT: endpoint,
    ACTA_S3_BUCKET: Bucket,
    ACTA_S3_ACCESS_KEY_ID: credentials.accessKeyId,
    ACTA_S3_SECRET_ACCESS_KEY: credentials.secretAccessKey,
  }
  return { client, env, stop }
}

/** A UUIDv7 of `days` ago, as SQL. */
export const oldId = (days) => `(acta.new_execution_ids(clock_timestamp() - interval '${days} days', 1))[1]`

/** Adds successes that finished 40 days ago, each with a key. */
export const addOldExecutions = (bank, tenant, count) =>
  bank.query(
    `with logged as (
      insert into acta.execution_log (
        tenant_id, execution_id, trace_id, created_at, finished_at, seq, action_id, action_version, attempts, caller_id,
        action, status, input)
      select $1, id, id, at, at, n, 1, 1, 1, 'teller', 'deposit', 'success', jsonb_build_object('n', n)
      from generate_series(1, $2::integer) n, lateral (select now() - interval '40 days' + n * interval '1 ms') times (at),
        unnest(acta.new_execution_ids(at, 1)) id
      returning execution_id)
    insert into acta.idempotency_keys select $1, sha256(uuid_send(execution_id)), '', '', execution_id from logged`,
    [tenant, count],
  )

/** Every line of a tenant's archives, as text. */
export async function archivedLines(storage, tenant) {
  const { items } = await listBlobs(storage, tenant, { kind: 'archive', limit: 1000 })
  const texts = await Promise.all(items.toReversed().map(async (blob) => text(await readBlob(storage, tenant, blob))))
  return texts.join('').split('\n').slice(0, -1)
}
