import { type Kysely, sql } from 'kysely'
import { Migrator } from 'kysely/migration'
import pg from 'pg'
import { UserError } from '../base/user-error.ts'
import type { Database } from './database.ts'
import { sqlState } from './faults.ts'
import { returnStrayFunctions } from './restored.ts'
import { type Roles, readRoles, roleNames } from './roles.ts'
import { readSchemaFiles, type SchemaFiles } from './sql-files.ts'
import type { Tables } from './tables.ts'

type Transaction = Kysely<Tables>

/** Brings schema `acta` up to date in one transaction, and returns the names of the migrations that it applied. */
export function migrate({ kysely }: Database): Promise<string[]> {
  const files = readSchemaFiles()
  // The Migrator refuses Kysely's own transaction object, and the roles and functions must commit with its work.
  return kysely.connection().execute(async (trx) => {
    await sql`begin isolation level read committed; set local statement_timeout = 0`.execute(trx)
    try {
      await sql`select pg_advisory_xact_lock(hashtext('acta migrate'))`.execute(trx)
      const roles = await install(trx)
      const applied = await applyMigrations(trx, files, roles)
      await applyFunctions(trx, files, roles)
      await probeSilentClients(trx)
      await returnStrayFunctions(trx, roles)
      await sql`select acta.enable_vectors()`.execute(trx)
      await sql`commit`.execute(trx)
      return applied
    } catch (error) {
      await sql`rollback`.execute(trx)
      throw error
    }
  })
}

/** Creates the schema on the first run. The roles are seen to on every run, since a dump does not hold them. */
async function install(trx: Transaction): Promise<Roles> {
  const { rows } = await sql<{ database: string; installed: boolean; version: number; encoding: string; user: string }>`
    select current_database() as database, current_user as user, to_regclass('acta.installation') is not null as installed,
      current_setting('server_version_num')::integer / 10000 as version, getdatabaseencoding() as encoding`.execute(trx)
  const { database, installed, version, encoding, user } = rows[0] as (typeof rows)[number]
  if (version < 15) throw new UserError(`Acta needs PostgreSQL 15 or later, and this server is ${version}.`)
  if (encoding !== 'UTF8') throw new UserError(`Acta needs a UTF8 database, and "${database}" is ${encoding}.`)

  // Once schema acta exists, "$user" in the search path would put that user's own new tables there.
  if (user === 'acta' && !installed) await pinSearchPath(trx, database)
  const roles = installed ? await readRoles(trx) : roleNames(database)
  try {
    if (!installed) await sql`create schema if not exists acta`.execute(trx)
    for (const role of Object.values(roles)) await createRole(trx, role)
  } catch (error) {
    if (sqlState(error) !== '42501') throw error
    throw new UserError(`DATABASE_URL must name the database's owner, with CREATEROLE: ${(error as Error).message}.`)
  }
  if (installed) return roles
  await sql`
    create table acta.installation (
      tenant_role text primary key, engine_role text not null, action_role text not null, schema_hash text
    )`.execute(trx)
  await sql`insert into acta.installation values (${roles.tenant_role}, ${roles.engine_role}, ${roles.action_role})`.execute(
    trx,
  )
  return roles
}

async function pinSearchPath(trx: Transaction, database: string): Promise<void> {
  await sql`select set_config('search_path', coalesce(string_agg(quote_ident(name), ', '), 'public'), false)
    from unnest(current_schemas(false)) name where name <> 'acta'`.execute(trx)
  await sql`alter role current_user in database ${sql.raw(pg.escapeIdentifier(database))} set search_path from current`.execute(
    trx,
  )
}

/**
 * The server would keep a vanished machine's connections for two hours, with any lock that a half-sent transaction took.
 * These are the user's defaults, since a pooler refuses them at connection and a run resets its session's.
 */
async function probeSilentClients(trx: Transaction): Promise<void> {
  const { rows } = await sql<{ statement: string }>`
    select format('alter role session_user in database %I set %I = %s', current_database(), name, value) as statement
    from (values ('tcp_keepalives_idle', 10), ('tcp_keepalives_interval', 2), ('tcp_keepalives_count', 5)) wanted (name, value)
      join pg_settings using (name)
    where source = 'default'`.execute(trx)
  for (const { statement } of rows) await sql.raw(statement).execute(trx)
}

/** A role outlives a dropped database, so one may be there already. */
async function createRole(trx: Transaction, role: string): Promise<void> {
  const { rows } = await sql<{ privileged: boolean; usable: boolean }>`
    select rolsuper or rolbypassrls as privileged,
      pg_has_role(oid, case when current_setting('server_version_num')::integer < 160000 then 'member' else 'set' end) as usable
    from pg_roles where rolname = ${role}`.execute(trx)
  if (rows[0]?.privileged) throw new UserError(`Role "${role}" exists and bypasses row-level security. Drop it first.`)
  const name = sql.raw(pg.escapeIdentifier(role))
  if (rows.length === 0) await sql`create role ${name}`.execute(trx)
  if (!rows[0]?.usable) await sql`grant ${name} to current_user`.execute(trx)
}

/** Fills in psql-style variables such as :"engine_role". */
function runScript(trx: Transaction, text: string, roles: Roles): Promise<unknown> {
  return sql
    .raw(text.replace(/:"(\w+_role)"/g, (_, role: keyof Roles) => pg.escapeIdentifier(roles[role])))
    .execute(trx)
}

async function applyMigrations(trx: Transaction, files: SchemaFiles, roles: Roles): Promise<string[]> {
  // The Migrator's clean-up fails in the aborted transaction, and it reports that error instead of the cause.
  let cause: unknown
  const up = (db: Transaction, text: string): Promise<unknown> =>
    runScript(db, text, roles).catch((error: unknown) => {
      cause = error
      throw error
    })
  const migrations = files.migrations.map(({ name, text }) => [name, { up: (db: Transaction) => up(db, text) }])
  const { error, results = [] } = await new Migrator({
    db: trx,
    provider: { getMigrations: async () => Object.fromEntries(migrations) },
    migrationTableSchema: 'acta',
    migrationTableName: 'migrations',
    migrationLockTableName: 'migrations_lock',
    disableTransactions: true,
  }).migrateToLatest()
  if (error) throw cause ?? error
  return results.map(({ migrationName }) => migrationName)
}

async function applyFunctions(trx: Transaction, { functions, hash }: SchemaFiles, roles: Roles): Promise<void> {
  const changed = await sql`
    update acta.installation set schema_hash = ${hash} where schema_hash is distinct from ${hash}`.execute(trx)
  if (!changed.numAffectedRows) return
  // The functions call each other, and are not applied in that order.
  await sql`set local check_function_bodies = off`.execute(trx)
  for (const { text } of functions) await runScript(trx, text, roles)
  await runScript(
    trx,
    `revoke all on all routines in schema acta from public;
     grant execute on all routines in schema acta to :"engine_role";
     grant execute on function acta.iso_time, acta.id_prefix to :"tenant_role";
     grant execute on function acta.enqueue to :"action_role"`,
    roles,
  )
}
