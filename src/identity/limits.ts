import { UserError } from '../base/user-error.ts'
import type { Database } from '../db/database.ts'
import type { Rate } from './caller.ts'
import { requireTenant } from './tenants.ts'

export interface Limit {
  tenant_id: string
  agent_id: string | null
  backlog: number | null
  rate: Rate | null
}

/** Null removes the limit. */
export async function setBacklogLimit(database: Database, tenant: string, backlog_limit: number | null): Promise<void> {
  await requireTenant(database, tenant)
  await database.kysely.updateTable('acta.tenants').set({ backlog_limit }).where('tenant_id', '=', tenant).execute()
}

export async function setAgentRate(
  database: Database,
  tenant: string,
  agent: string,
  rate_limit: Rate | null,
): Promise<void> {
  await requireTenant(database, tenant)
  const { numUpdatedRows } = await database.kysely
    .updateTable('acta.agents')
    .set({ rate_limit })
    .where('tenant_id', '=', tenant)
    .where('agent_id', '=', agent)
    .executeTakeFirstOrThrow()
  if (!numUpdatedRows) throw new UserError(`Tenant "${tenant}" has no agent "${agent}". Its first key registers it.`)
}

export async function listLimits({ kysely }: Database): Promise<Limit[]> {
  const tenants = await kysely.selectFrom('acta.tenants').selectAll().where('backlog_limit', 'is not', null).execute()
  const agents = await kysely.selectFrom('acta.agents').selectAll().where('rate_limit', 'is not', null).execute()
  return [
    ...tenants.map(({ tenant_id, backlog_limit }) => ({
      tenant_id,
      agent_id: null,
      backlog: backlog_limit,
      rate: null,
    })),
    ...agents.map(({ tenant_id, agent_id, rate_limit }) => ({ tenant_id, agent_id, backlog: null, rate: rate_limit })),
  ]
}
