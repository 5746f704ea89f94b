import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import pg from 'pg'
import { expect } from 'vitest'
import { deploy } from '../../src/actions/deploy/deploy.ts'
import { createKey } from '../../src/identity/keys.ts'
import { createTenant } from '../../src/identity/tenants.ts'
import { createClient } from './client.ts'
import { createTestDatabase } from './database.ts'
import { runActa, startService } from './processes.ts'

export const bankProject = fileURLToPath(new URL('../fixtures/bank', import.meta.url))

export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)))

/** How often each value occurs. */
export function tally(values) {
  const counts = {}
  for (const value of values) counts[value] = (counts[value] ?? 0) + 1
  return counts
}

export const outcomeOf = ({ status, error }) => error?.code ?? status

export const eventually = (read, timeout = 20_000) => expect.poll(read, { timeout, interval: 20 })

/** The bank fixture, or another project, on a database of its own, with an API process and no worker yet. */
export async function openBank({ apiEnv = {}, db: given = undefined, project = bankProject } = {}) {
  const db = given ?? (await createTestDatabase())
  await db.query(readFileSync(`${project}/schema.sql`, 'utf8'))
  await deploy(db.database, project, {})
  const services = []
  const sessions = []
  let lastAccount = 0

  async function start(command, env, nodeArgs) {
    const service = await startService(command, { DATABASE_URL: db.url, ...env }, nodeArgs)
    services.push(service)
    return service
  }
  async function keyFor(options = {}) {
    const { tenant = 'acme' } = options
    await createTenant(db.database, tenant)
    return (await createKey(db.database, { agent: 'teller', ...options, tenant })).key
  }
  const api = await start('api', typeof apiEnv === 'function' ? apiEnv(db) : apiEnv)
  const value = async (text, values) => Object.values((await db.query(text, values))[0] ?? {})[0]

  return {
    ...db,
    ...createClient(api.url, await keyFor({ scopes: ['admin'] })),
    url: db.url,
    api,
    value,
    acta: (...args) => runActa(args, { DATABASE_URL: db.url }),
    startApi: (env, nodeArgs) => start('api', env, nodeArgs),
    startWorker: (env, nodeArgs) => start('worker', env, nodeArgs),
    clientFor: async (options) => createClient(api.url, await keyFor(options)),
    async account(balance = 0) {
      const id = ++lastAccount
      await db.query('insert into accounts values ($1, $2)', [id, balance])
      return id
    },
    balance: async (id) => Number(await value('select balance from accounts where id = $1', [id])),
    effectsOf: (id) => value('select count(*)::integer from ledger where execution_id = $1', [id]),
    /** How many backends are inside pg_sleep for longer than a group would allow. */
    sleepers: () =>
      value(`select count(*)::integer from pg_stat_activity
        where datname = current_database() and wait_event = 'PgSleep' and xact_start < now() - interval '150 ms'`),
    /** Another application's connection. */
    async session(url = db.url) {
      const client = new pg.Client(url)
      client.on('error', () => {})
      sessions.push(client)
      await client.connect()
      return client
    },
    async close() {
      await Promise.all([
        ...services.map((service) => service.stop('SIGKILL')),
        ...sessions.map((client) => client.end()),
      ])
      await db.drop()
    },
  }
}
