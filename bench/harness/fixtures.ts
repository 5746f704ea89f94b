import { readFile } from 'node:fs/promises'
import type { Contender } from '../contenders/contender.ts'
import { firstCharges, OPENING_BALANCE, USERS, type WorkloadName, workloads } from '../workloads.ts'
import { createDatabase, type Database, openSession, type Session, vacuumFilledTables } from './databases.ts'

export interface Fixtures extends AsyncDisposable {
  /** A fresh copy of the contender's starting point, with the backlog queued. The caller disposes of it. */
  copy(contender: Contender, workload: WorkloadName, backlog: number): Promise<Database>
}

/** Each starting point is built once, as a template, so that every round begins from the same bytes. */
export function createFixtures(serverUrl: string): Fixtures {
  const stack = new AsyncDisposableStack()
  const templates = new Map<string, Database>()
  const names: string[] = []
  stack.defer(() => dropRoles(serverUrl, names))

  async function template(key: string, from: Database | undefined, fill: (url: string) => Promise<void>) {
    const known = templates.get(key)
    if (known) return known
    const database = stack.use(await createDatabase(serverUrl, from))
    names.push(database.name)
    await fill(database.url)
    templates.set(key, database)
    return database
  }

  return {
    async copy(contender, workload, backlog) {
      const business = await template('business', undefined, createBusinessTables)
      const installed = await template(contender.name, business, (url) => contender.install(url))
      if (backlog === 0) return createDatabase(serverUrl, installed)

      const queued = await template(`${contender.name} ${workload} ${backlog}`, installed, async (url) => {
        await using session = await openSession(url)
        if (workloads[workload].action === 'charge_with_state') await seedStates(session, contender, workload, backlog)
        await contender.enqueue(url, workload, backlog)
        await vacuumFilledTables(session)
      })
      return createDatabase(serverUrl, queued)
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  }
}

async function createBusinessTables(url: string): Promise<void> {
  await using session = await openSession(url)
  await session.run(await readFile(new URL('../sql/business.sql', import.meta.url), 'utf8'))
  await session.run('insert into users select generate_series(1, $1::int), $2', [USERS, OPENING_BALANCE])
  await vacuumFilledTables(session)
}

export async function seedStates(session: Session, contender: Contender, workload: WorkloadName, count: number) {
  const table = `${contender.stateSchema}.agent_states`
  const users = new Set(firstCharges(workload, count).map((charge) => charge.user_id))
  await session.run(
    `insert into ${table}
     select state.*
     from unnest($1::int[]) as user_id,
       jsonb_build_object('step', 'open', 'user_id', user_id) as data,
       jsonb_populate_record(null::${table}, $2::jsonb || jsonb_build_object(
         'state_key', 'user-' || user_id, 'version', 1, 'state_data', data,
         'state_hash', sha256(convert_to(data::text, 'UTF8')), 'created_at', now(), 'updated_at', now())) as state`,
    [[...users].sort((a, b) => a - b), contender.stateColumns],
  )
}

/** Acta names its roles after the database that it was installed in, and they outlive it. */
async function dropRoles(serverUrl: string, databases: string[]): Promise<void> {
  await using session = await openSession(serverUrl)
  const { roles } = await session.row<{ roles: string | null }>(
    `select string_agg(quote_ident(rolname), ', ') as roles from pg_roles where rolname ^@ any($1)`,
    [databases],
  )
  if (roles) await session.run(`drop role ${roles}`)
}
