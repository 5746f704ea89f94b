import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { packageRoot } from '../../src/base/package-root.ts'
import { readRecords } from '../../src/record/export/read-records.ts'
import { copyExecution } from '../faults/support.ts'
import { eventually } from '../support/bank.ts'
import { createClient } from '../support/client.ts'
import { spawnActa } from '../support/processes.ts'
import { download, duck, openShop, storeEvents } from './support.ts'

const exact = '12345678901234567890.123456789'
const text = 'a "quoted"\nline, 日本語 🙂'
const copies = 12_000
let bank
let dir
let noted
let measured
let big
beforeAll(async () => {
  bank = await openShop()
  dir = await mkdtemp(join(tmpdir(), 'acta-export-'))
  await bank.startWorker()
  noted = await bank.run('note', { text })
  measured = await bank.run('measure', {})
  await storeEvents(bank, [{ tool: 'search', parameters: { q: text }, tokens: 7, latency_ms: 1.5 }])
  big = await bank.clientFor({ tenant: 'big', scopes: ['read'] })
  await bank.clientFor({ tenant: 'empty' })
  await copyExecution(bank, noted.execution_id, copies, `'tenant_id', 'big', 'input', jsonb_build_object('n', n)`)
})
afterAll(async () => {
  await bank.close()
  await rm(dir, { recursive: true })
})

async function records(...args) {
  const { code, lines } = await bank.acta('export', '--tenant', 'acme', ...args)
  expect(code).toBe(0)
  return lines.map((line) => JSON.parse(line))
}

async function exportFile(tenant, format) {
  const file = join(dir, `${tenant}.${format}`)
  // The file's name sets the format.
  expect(await bank.acta('export', '--tenant', tenant, '-o', file)).toEqual({ code: 0, lines: [] })
  return file
}

/** Stops each export at its first read of the events, until the returned function is called. */
async function holdEvents() {
  const session = await bank.session()
  await session.query('begin; lock table acta.events')
  return () => session.query('rollback')
}

test("JSONL holds the tenant's own records, as the API shows them, with exact numbers", async () => {
  const head = { schema_version: 1, tenant_id: 'acme' }
  const [first, second, third, ...rest] = await records()
  expect(first).toEqual({ ...head, kind: 'execution', ...noted })
  expect([second, third]).toMatchObject([{ action: 'measure' }, { ...head, kind: 'event', parameters: { q: text } }])
  expect(rest).toEqual([])
  const file = await exportFile('acme', 'jsonl')
  expect(await readFile(file, 'utf8')).toContain(`{"exact":${exact}}`)
  expect((await stat(file)).mode & 0o777).toBe(0o600)
})

test('filters', async () => {
  expect(await records('--kind', 'event')).toMatchObject([{ tool: 'search' }])
  expect(await records('--action', 'note')).toMatchObject([{ action: 'note' }])
  expect(await records('--kind', 'execution', '--since', measured.created_at)).toMatchObject([{ action: 'measure' }])
  expect(await records('--since', '2001-01-01', '--until', measured.created_at)).toMatchObject([{ action: 'note' }])
})

test('Parquet has typed columns, microseconds and exact numbers', async () => {
  const file = await exportFile('acme', 'parquet')
  const types = Object.fromEntries(
    (await duck(`describe from '${file}'`)).map((row) => [row.column_name, row.column_type]),
  )
  expect(types).toMatchObject({
    created_at: 'TIMESTAMP WITH TIME ZONE',
    input: 'JSON',
    tokens: 'INTEGER',
    latency_ms: 'DOUBLE',
  })
  const rows = await duck(`
    select kind, input ->> 'text' as text, output, latency_ms,
      strftime(make_timestamp(epoch_us(created_at)), '%Y-%m-%dT%H:%M:%S.%fZ') as created_at from '${file}'`)
  expect(rows).toMatchObject([
    { kind: 'execution', text, created_at: noted.created_at, latency_ms: null },
    { output: `{"exact":${exact}}` },
    { kind: 'event', latency_ms: 1.5, output: null },
  ])
  expect(await duck(`from '${await exportFile('empty', 'parquet')}'`)).toEqual([])
})

test.each(['jsonl', 'parquet'])('DuckDB finds each record of many pages once in %s', async (format) => {
  const file = await exportFile('big', format)
  const [row] = await duck(`select count(*)::int as rows, count(distinct input ->> 'n')::int as kinds from '${file}'`)
  expect(row).toEqual({ rows: copies, kinds: copies })
})

test.each([
  ['compressible', `repeat('a', 2000000)`],
  ['random', `(select string_agg(md5(i::text), '') from generate_series(1, 40000) i)`],
])('a page of large %s records is short', async (tenant, value) => {
  await copyExecution(bank, noted.execution_id, 8, `'tenant_id', '${tenant}', 'output', ${value}`)
  const sizes = []
  for await (const page of readRecords((read) => read(bank.database), tenant, {})) sizes.push(page.length)
  expect(sizes.reduce((sum, size) => sum + size)).toBe(8)
  expect(Math.max(...sizes)).toBeLessThanOrEqual(3)
})

test.each([
  [['--tenant', 'nobody'], 'There is no tenant "nobody"'],
  [['--tenant', 'acme', '--action', 'nope'], 'There is no action "nope"'],
  [['--tenant', 'acme', '--format', 'csv'], 'jsonl, parquet, chat'],
  [['--tenant', 'acme', '--since', '2030-02-30'], 'Give a date'],
  [['--tenant', 'acme', '--since', '2030-02-01', '--until', '2030-01-01'], '--since is later than --until'],
  [['--tenant', 'acme', '-o', '/no/such/folder/out'], 'Cannot write /no/such/folder/out'],
])('%j is refused', async (args, message) => {
  const { code, lines } = await bank.acta('export', ...args)
  expect(code).toBe(1)
  expect(lines.join()).toContain(message)
})

test('a closed pipe ends it quietly', async () => {
  const child = spawn(process.execPath, [join(packageRoot, 'bin/acta.js'), 'export', '--tenant', 'big'], {
    env: { DATABASE_URL: bank.url },
  })
  const errors = child.stderr.toArray()
  child.stdout.once('data', () => child.stdout.destroy())
  expect((await once(child, 'close'))[0]).toBe(0)
  expect((await errors).join()).toBe('')
})

test('an export that does not finish leaves the earlier file, and nothing else', async () => {
  const own = await mkdtemp(join(dir, 'own-'))
  await writeFile(join(own, 'out'), 'earlier')
  const release = await holdEvents()
  const run = spawnActa(['export', '--tenant', 'big', '-o', join(own, 'out')], { DATABASE_URL: bank.url })
  await eventually(() => readdir(own), 45_000).toHaveLength(2)
  expect(await run.stop('SIGINT')).not.toBe(0)
  await release()
  expect(await readdir(own)).toEqual(['out'])
  expect(await readFile(join(own, 'out'), 'utf8')).toBe('earlier')
})

test('over HTTP it needs the read scope, and ends with a count', async () => {
  expect((await download(await bank.clientFor({ agent: 'plain' }))).status).toBe(403)
  const reader = await bank.clientFor({ scopes: ['read'] })
  expect((await download(reader, '?kind=nope')).status).toBe(422)
  const response = await download(reader, '?kind=execution')
  expect(response.headers.get('content-type')).toBe('application/x-ndjson')
  const lines = (await response.text()).trimEnd().split('\n')
  expect(lines.map((line) => JSON.parse(line))).toEqual([
    ...(await records('--kind', 'execution')),
    { schema_version: 1, kind: 'end', tenant_id: 'acme', records: 2 },
  ])
})

test('an export over HTTP is audited, and so is its refusal', async () => {
  await download(await bank.clientFor({ tenant: 'audited', agent: 'plain' }))
  const reader = await bank.clientFor({ tenant: 'audited', agent: 'reader', scopes: ['read'] })
  await (await download(reader)).text()
  const audit = { type: 'audit', operation: 'export_records' }
  expect(await records('--tenant', 'audited')).toMatchObject([
    { ...audit, agent_id: 'plain', data: { outcome: 'forbidden' } },
    { ...audit, agent_id: 'reader', data: { outcome: 'success' } },
  ])
})

test('a fault on the way breaks the stream', async () => {
  await bank.query('alter table acta.events rename column tokens to missing')
  try {
    const response = await download(big)
    expect(response.status).toBe(200)
    await expect(response.text()).rejects.toThrow()
  } finally {
    await bank.query('alter table acta.events rename column missing to tokens')
  }
})

test('a reader that has stalled does not hold up a shutdown', async () => {
  const api = await bank.startApi()
  await copyExecution(bank, noted.execution_id, 40, `'tenant_id', 'stalled', 'output', repeat('a', 1000000)`)
  const { key } = await bank.clientFor({ tenant: 'stalled', scopes: ['read'] })
  // More than the sockets' buffers hold, and unread until the API has stopped.
  const response = await download(createClient(api.url, key))
  expect(await api.stop()).toBe(0)
  await expect(response.text()).rejects.toThrow()
})
