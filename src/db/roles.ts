import { createHash } from 'node:crypto'
import { type Kysely, sql } from 'kysely'

/** None of these can log in or bypass row-level security. */
export interface Roles {
  /** Reads one tenant's records for the API. */
  tenant_role: string
  /** Owns Acta's functions, and sees the queue across tenants. */
  engine_role: string
  /** Runs action SQL, with no access to Acta's tables. */
  action_role: string
}

/** Names are stored, so that a renamed or restored database keeps its roles. */
export async function readRoles<Tables>(db: Kysely<Tables>): Promise<Roles> {
  const { rows } = await sql<Roles>`select tenant_role, engine_role, action_role from acta.installation`.execute(db)
  return rows[0] as Roles
}

/** Roles belong to the whole cluster, so their names include the database's. */
export function roleNames(database: string): Roles {
  const fits = Buffer.byteLength(database) <= 50
  const prefix = fits ? database : `db_${createHash('sha256').update(database).digest('hex').slice(0, 16)}`
  return {
    tenant_role: `${prefix}_acta_tenant`,
    engine_role: `${prefix}_acta_engine`,
    action_role: `${prefix}_acta_action`,
  }
}
