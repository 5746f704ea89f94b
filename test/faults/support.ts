import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import pg from 'pg'
import { startCluster } from '../../src/db/cluster/start-cluster.ts'
import { openDatabase } from '../../src/db/database.ts'
import { migrate } from '../../src/db/migrate.ts'
import { Claimer } from '../../src/worker/claim.ts'
import { openBank } from '../support/bank.ts'

export const withHealthPort = { ACTA_WORKER_HEALTH_PORT: '0' }

export async function readinessOf({ url }) {
  const response = await fetch(`${url}/readyz`)
  return response.ok ? (await response.json()).status : response.status
}

/** The bank on a server of its own, which a test may stop, crash and start again. */
export async function openBankOnOwnServer(settings = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'acta-faults-'))
  const start = () => startCluster({ dir, settings, major: Number(process.env.TEST_POSTGRES_MAJOR) || undefined })
  let cluster = await start()
  const { url } = cluster
  const database = openDatabase({ url })
  await migrate(database)
  const pool = new pg.Pool({ connectionString: url, max: 4 }).on('error', () => {})
  const query = async (text, values) => (await pool.query(text, values)).rows
  async function drop() {
    await Promise.all([database.close(), pool.end()])
    await cluster.stop()
    await rm(dir, { recursive: true })
  }
  const server = {
    stop: () => cluster.stop(),
    crash: () => cluster.crash(),
    async start() {
      cluster = await start()
    },
  }
  return { ...(await openBank({ db: { name: 'postgres', url, superuserUrl: url, database, query, drop } })), server }
}

/**
 * Copies an execution that came through the API, since so many requests would take too long. The copies are a
 * millisecond apart and end now. `changes` are further arguments of jsonb_build_object, which may use the counter `n`.
 */
export function copyExecution(bank, id, count, changes = '') {
  return bank.query(
    `insert into acta.action_executions
    select copy.* from (select stored from acta.action_executions stored where execution_id = $1 limit 1) original,
      lateral (
        select n, at, (acta.id_prefix(at) || '70008000' || lpad(to_hex(n), 12, '0'))::uuid as id
        from (select n, now() - ($2 - n) * interval '1 ms' as at from generate_series(1, $2::integer) n) times offset 0) fresh,
      jsonb_populate_record(stored, jsonb_build_object(
        'execution_id', id, 'trace_id', id, 'created_at', at, 'seq', nextval('acta.execution_seq') + 0 * n
        ${changes && `, ${changes}`})) copy`,
    [id, count],
  )
}

/** From acceptance to start, by the database's clock. */
export const waitedMs = ({ created_at, started_at }) => new Date(started_at) - new Date(created_at)

/**
 * How many pages a worker's claim of one new execution touches: a measure of its cost that a busy machine does not
 * change. No worker may be running. The claim is rolled back.
 */
export async function pagesPerClaim(bank) {
  const session = await bank.session()
  let pages
  const explaining = {
    async asEngine(query) {
      const { sql, parameters } = query.compile(bank.database.kysely)
      const { rows } = await session.query(`explain (analyze, buffers, format json) ${sql}`, parameters)
      const [{ Plan }] = rows[0]['QUERY PLAN']
      pages = Plan['Shared Hit Blocks'] + Plan['Shared Read Blocks']
      return []
    },
  }
  await bank.submit('echo', {})
  // The first rounds also read the catalogs, and mark dead index entries.
  for (let round = 0; round < 3; round++) {
    await session.query('begin')
    const { rows } = await session.query(
      "insert into acta.workers (label, expires_at) values ('', 'infinity') returning worker_id",
    )
    await new Claimer(explaining).claim(rows[0].worker_id, {
      groupSize: 1,
      slots: 1,
      slotsPerAction: 1,
      busy: {},
      slow: [],
    })
    await session.query('rollback')
  }
  return pages
}
