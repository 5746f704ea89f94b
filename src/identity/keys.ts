import { createHash, randomBytes } from 'node:crypto'
import { sql } from 'kysely'
import { UserError } from '../base/user-error.ts'
import type { Database } from '../db/database.ts'
import type { Scope } from './caller.ts'
import { checkName, requireTenant } from './tenants.ts'

export interface NewKey {
  tenant: string
  agent: string
  scopes?: Scope[]
  actions?: string[]
  claims?: Record<string, string>
}

export interface KeySummary {
  key_id: string
  tenant_id: string
  agent_id: string
  scopes: string[]
  actions: string[] | null
  claims: Record<string, string>
  created_at: Date
  revoked_at: Date | null
}

/** A key is 256 random bits, so a fast hash is enough. */
export function hashKey(key: string): Buffer {
  return createHash('sha256').update(key).digest()
}

export function generateKey(): { key: string; key_id: string } {
  return { key: `acta_${randomBytes(32).toString('base64url')}`, key_id: `key_${randomBytes(8).toString('hex')}` }
}

/** Registers the agent if it is new. Only the key's hash is stored. */
export async function createKey(database: Database, options: NewKey): Promise<{ key: string; key_id: string }> {
  const { tenant, agent, scopes = ['execute'], actions, claims = {} } = options
  checkName('agent', agent)
  await requireTenant(database, tenant)
  const owner = { tenant_id: tenant, agent_id: agent }
  const { key, key_id } = generateKey()
  await database.kysely.transaction().execute(async (trx) => {
    await trx
      .insertInto('acta.agents')
      .values(owner)
      .onConflict((conflict) => conflict.doNothing())
      .execute()
    await trx
      .insertInto('acta.api_keys')
      .values({ ...owner, key_id, key_hash: hashKey(key), scopes, actions, claims })
      .execute()
  })
  return { key, key_id }
}

export async function listKeys(database: Database, tenant?: string): Promise<KeySummary[]> {
  let query = database.kysely
    .selectFrom('acta.api_keys')
    .select(['key_id', 'tenant_id', 'agent_id', 'scopes', 'actions', 'claims', 'created_at', 'revoked_at'])
    .orderBy('created_at')
  if (tenant !== undefined) {
    await requireTenant(database, tenant)
    query = query.where('tenant_id', '=', tenant)
  }
  return query.execute()
}

/** Takes the key's id, or the key itself, which is all that one has of a leaked key. */
export async function revokeKey({ kysely }: Database, idOrKey: string): Promise<{ tenant_id: string; key_id: string }> {
  const revoked = await kysely
    .updateTable('acta.api_keys')
    .set({ revoked_at: sql`coalesce(revoked_at, now())` })
    .where((where) => where.or([where('key_id', '=', idOrKey), where('key_hash', '=', hashKey(idOrKey))]))
    .returning(['tenant_id', 'key_id'])
    .executeTakeFirst()
  if (!revoked) throw new UserError('There is no such key. `acta keys list` shows their ids.')
  return revoked
}
