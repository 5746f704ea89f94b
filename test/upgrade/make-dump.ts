// Writes test/fixtures/dumps/VERSION.sql, and beside it what the API answered just before. Needs pgvector.
import { execFileSync } from 'node:child_process'
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { packageRoot } from '../../src/base/package-root.ts'
import { startCluster } from '../../src/db/cluster/start-cluster.ts'
import { undoList } from '../../src/db/throw-away-database.ts'
import { queryOnce } from '../chaos/servers.ts'
import { fill } from './fill.ts'

/** These hold only locks, leases, or work on its way to another table. Every other table must have a row. */
const passing = /^(workers|standby_checks|sign_in_links|feed_readers|\w+_(turn|checks|inbox))$/

async function assertFilled(query) {
  const empty = []
  for (const { tablename } of await query(`select tablename from pg_tables where schemaname = 'acta'`)) {
    if (!passing.test(tablename) && (await query(`select from acta.${tablename}`)).length === 0) empty.push(tablename)
  }
  if (empty.length > 0) throw new Error(`fill.ts leaves these tables empty: ${empty.join(', ')}.`)
}

const { onClose, close } = undoList()
try {
  const dir = await mkdtemp(join(tmpdir(), 'acta-dump-'))
  onClose(() => rm(dir, { recursive: true }))
  const cluster = await startCluster({
    dir: join(dir, 'postgres'),
    settings: { timezone: 'UTC' },
    onNotice: console.log,
  })
  onClose(cluster.stop)
  await queryOnce(cluster.url, 'create database shop')
  const url = new URL('shop', cluster.url).href
  const query = (text) => queryOnce(url, text)

  const expected = await fill({ url, query, dir: join(dir, 'project'), onClose })
  await assertFilled(query)
  // So that it loads without pgvector. The vectors stay, and `acta migrate` indexes them again where it can.
  await query('drop extension vector cascade')
  // A lease names the machine.
  const options = ['--no-owner', '--exclude-table-data=acta.workers']
  const dump = execFileSync(join(cluster.binDir, 'pg_dump'), [...options, url], { encoding: 'utf8' })
  const unknownToOlderServers = /^(SET transaction_timeout|\\(un)?restrict ).*\n/gm
  const headings = /^--\n-- .*\n--\n+/gm

  const { version } = JSON.parse(await readFile(join(packageRoot, 'package.json'), 'utf8'))
  const path = join(packageRoot, 'test/fixtures/dumps', version)
  await writeFile(`${path}.sql`, dump.replace(unknownToOlderServers, '').replace(headings, '').replace(/\n+$/, '\n'))
  await writeFile(`${path}.json`, `${JSON.stringify(expected, null, 2)}\n`)
  console.log(`Wrote ${path}.sql and .json`)
} finally {
  await close()
}
