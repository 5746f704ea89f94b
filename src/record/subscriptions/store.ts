import { type Generated, type Selectable, sql } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import type { Database } from '../../db/database.ts'
import type { Tables } from '../../db/tables.ts'
import { advanceFeed } from '../../events/feed.ts'

export const subscribableStatuses = ['awaiting_approval', 'cancelled', 'failed', 'success'] as const

declare module '../../db/tables.ts' {
  interface Tables {
    'acta.subscriptions': {
      subscription_id: Generated<number>
      destination: string
      only_tenant: string | null
      actions: string[] | null
      statuses: string[]
      entry: string
      taken: Generated<number>
    }
  }
}

export type Subscription = Selectable<Tables['acta.subscriptions']>

export interface NewSubscription {
  destination: string
  tenant?: string
  actions?: string[]
  statuses?: string[]
}

/** A misspelt name would otherwise give a subscription that stays silent. */
async function requireKnown({ kysely }: Database, noun: string, column: string, names: string[]): Promise<void> {
  const { rows } = await sql<{ name: string }>`
    select unnest(${names}::text[]) collate "C" as name except select ${sql.ref(column)} from ${sql.table(`acta.${noun}s`)}`.execute(
    kysely,
  )
  if (rows[0]) throw new UserError(`There is no ${noun} "${rows[0].name}".`)
}

/** It hears of what commits from now on. Making the same one again gives the first. */
export async function subscribe(database: Database, wanted: NewSubscription): Promise<number> {
  const { destination, tenant, actions, statuses = subscribableStatuses } = wanted
  await requireKnown(database, 'destination', 'name', [destination])
  await requireKnown(database, 'tenant', 'tenant_id', tenant === undefined ? [] : [tenant])
  await requireKnown(database, 'action', 'name', actions ?? [])
  while (await advanceFeed(database));
  const { subscription_id } = await database.kysely
    .insertInto('acta.subscriptions')
    .values({
      destination,
      only_tenant: tenant,
      actions: actions && [...new Set(actions)].sort(),
      statuses: [...new Set(statuses)].sort(),
      entry: sql`(select coalesce(max(entry), 0) from acta.feed_heads)`,
    })
    .onConflict((same) =>
      same.columns(['destination', 'only_tenant', 'actions', 'statuses']).doUpdateSet({ destination }),
    )
    .returning('subscription_id')
    .executeTakeFirstOrThrow()
  await sql`notify acta_subscriptions`.execute(database.kysely)
  return subscription_id
}

export function listSubscriptions({ kysely }: Database): Promise<object[]> {
  return kysely
    .selectFrom('acta.subscriptions')
    .select(['subscription_id', 'destination', 'only_tenant as tenant_id', 'actions', 'statuses'])
    .orderBy('subscription_id')
    .execute()
}

export async function unsubscribe({ kysely }: Database, id: string): Promise<void> {
  const { numDeletedRows } = await kysely
    .deleteFrom('acta.subscriptions')
    .where(sql<boolean>`subscription_id::text = ${id}`)
    .executeTakeFirstOrThrow()
  if (!numDeletedRows)
    throw new UserError('There is no such subscription. `acta destinations subscriptions` shows their ids.')
}
