import { sql } from 'kysely'
import { createLogger, FaultLog } from '../../base/log.ts'
import { checkConnection, checkMigrated, flushesToDisk } from '../../db/check-database.ts'
import type { Database } from '../../db/database.ts'
import { Listener } from '../../db/listener.ts'
import { type Finding, ok } from './finding.ts'

export async function checkServer(database: Database): Promise<Finding> {
  await checkConnection(database, 'DATABASE_URL')
  const { rows } = await sql<{ about: string }>`
    select format('PostgreSQL %s, database %s, user %s.', split_part(current_setting('server_version'), ' ', 1),
      current_database(), current_user) as about`.execute(database.kysely)
  if (await flushesToDisk(database)) return ok(String(rows[0]?.about))
  return { status: 'warn', message: 'A power cut can lose finished work.', fix: 'Set fsync = on in PostgreSQL.' }
}

export async function checkMigrations(database: Database): Promise<Finding> {
  await checkMigrated(database)
  return ok('Up to date.')
}

export async function checkRoles({ kysely }: Database): Promise<Finding> {
  const { rows } = await sql<{ problem: string; fix: string }>`
    select format(problem, name) as problem, format(fix, name, current_user) as fix
    from acta.installation, unnest(array[tenant_role, engine_role, action_role]) name
      left join pg_roles r on rolname = name,
      lateral (values
        (r.oid is null, 'Role %I does not exist.', 'Restore role %I, and its grants, from a backup.'),
        (rolsuper or rolbypassrls, 'Role %I bypasses row-level security.', 'alter role %I nosuperuser nobypassrls;'),
        (rolcanlogin, 'Role %I can log in.', 'alter role %I nologin;'),
        (not pg_has_role(r.oid, 'member'), 'This user cannot take role %I.', 'grant %I to %I;'),
        (name = action_role and exists (
          select from pg_class c where relnamespace = 'acta'::regnamespace and relkind in ('r', 'p')
            and has_table_privilege(r.oid, c.oid, 'select, insert, update, delete, truncate')
        ), 'Role %I can use Acta''s own tables.',
          'revoke all on all tables in schema acta from public, %I; and revoke any role that it was given.')
      ) test (failed, problem, fix)
    where failed`.execute(kysely)
  if (rows.length === 0) return ok("Acta's three roles exist, and are unprivileged.")
  const joined = (part: 'problem' | 'fix'): string => rows.map((row) => row[part]).join(' ')
  return { status: 'fail', message: joined('problem'), fix: joined('fix') }
}

class LastFault extends FaultLog {
  cause = ''

  override report(_kind: string, error: unknown): void {
    this.cause = (error as Error).message
  }
}

export async function checkListener(database: Database, url: string): Promise<Finding> {
  const fault = new LastFault(createLogger('doctor', 'silent'))
  const listener = new Listener(url, database, fault)
  await listener.start()
  const { healthy } = listener
  await listener.stop()
  if (healthy) return ok('A test notification arrived.')
  return {
    status: 'fail',
    message: `LISTEN does not work, so calls wait for the next poll: ${fault.cause}`,
    fix: 'Set DATABASE_DIRECT_URL to this database, past any pooler.',
  }
}
