import { type Generated, sql } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import type { Database } from '../../db/database.ts'
import { requireTenant } from '../../identity/tenants.ts'

declare module '../../db/tables.ts' {
  interface Tables {
    'acta.retention': {
      tenant_id: string
      minutes: number
      due_at: Generated<Date>
      passed_at: Date | null
      error: string | null
    }
  }
}

export const minutesIn = { days: 1440, hours: 60, minutes: 1 } as const

export interface Retention {
  tenant_id: string
  days: number
  last_pass: Date | null
  next_pass: Date
  error: string | null
}

export async function setRetention(database: Database, tenant_id: string, minutes: number): Promise<void> {
  await requireTenant(database, tenant_id)
  await database.kysely
    .insertInto('acta.retention')
    .values({ tenant_id, minutes })
    .onConflict((conflict) => conflict.column('tenant_id').doUpdateSet({ minutes, due_at: sql`now()` }))
    .execute()
}

export async function endRetention(database: Database, tenantId: string): Promise<void> {
  await requireTenant(database, tenantId)
  await database.kysely.deleteFrom('acta.retention').where('tenant_id', '=', tenantId).execute()
}

export function listRetention({ kysely }: Database): Promise<Retention[]> {
  const days = sql<number>`minutes::float8 / ${minutesIn.days}`.as('days')
  return kysely
    .selectFrom('acta.retention')
    .select(['tenant_id', days, 'passed_at as last_pass', 'due_at as next_pass', 'error'])
    .orderBy('tenant_id')
    .execute()
}

export async function requireRetention(database: Database, tenantId: string): Promise<void> {
  await requireTenant(database, tenantId)
  const found = await database.kysely
    .selectFrom('acta.retention')
    .select('minutes')
    .where('tenant_id', '=', tenantId)
    .execute()
  if (found.length === 0) throw new UserError(`Retention is off for "${tenantId}". See \`acta retention set\`.`)
}
