import { setTimeout as sleep } from 'node:timers/promises'
import { type RawBuilder, sql } from 'kysely'
import { lowestId } from '../../base/fields.ts'
import { UserError } from '../../base/user-error.ts'
import type { Database } from '../../db/database.ts'
import { backoffMs } from '../../db/lease.ts'
import { type EmbeddingEndpoint, EndpointFault } from '../../models/embedding-endpoint.ts'
import { type BatchResult, batchSize, embedBatch, probe } from './embed-batch.ts'
import { type MemoryText, storeVectors } from './store-vectors.ts'
import type { TenantModel } from './tenant-model.ts'

const mostAttempts = 6

export interface Move extends TenantModel {
  tenant: string
}

function lacking({ tenant, model_id }: Move): RawBuilder<unknown> {
  return sql`acta.memories m where tenant_id = ${tenant} and searchable and not exists (
    select from acta.memory_vectors v where v.tenant_id = ${tenant} and v.memory_id = m.memory_id and model_id = ${model_id})`
}

/** Starts a tenant's move to the endpoint's model, or takes up the one that was interrupted. */
export async function beginMove({ kysely }: Database, endpoint: EmbeddingEndpoint, tenant: string): Promise<Move> {
  const { model, dimensions: asked } = endpoint.defaultModel
  const dimensions = await probe(endpoint, endpoint.defaultModel)
  const shortened = asked !== undefined
  const isWanted = sql`(model, dimensions, shortened) is not distinct from (${model}::text, ${dimensions}::integer, ${shortened}::boolean)`
  return kysely.transaction().execute(async (trx) => {
    await sql`delete from acta.embedding_models where tenant_id = ${tenant} and not active and not ${isWanted}`.execute(
      trx,
    )
    const { rows } = await sql<{ model_id: number }>`
      with kept as (select model_id from acta.embedding_models where tenant_id = ${tenant} and ${isWanted}),
      added as (
        insert into acta.embedding_models (tenant_id, model, dimensions, shortened, active)
        select ${tenant}, ${model}, ${dimensions}, ${shortened}, false where not exists (select from kept) returning model_id)
      select * from kept union all select * from added`.execute(trx)
    return { tenant, model, dimensions, shortened, ...(rows[0] as { model_id: number }) }
  })
}

export async function countRemaining({ kysely }: Database, move: Move): Promise<number> {
  const { rows } = await sql<{ count: number }>`select count(*)::integer from ${lacking(move)}`.execute(kysely)
  return rows[0]?.count ?? 0
}

async function embedPatiently(endpoint: EmbeddingEndpoint, move: Move, batch: MemoryText[]): Promise<BatchResult> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await embedBatch(endpoint, move, batch)
    } catch (error) {
      if (!(error instanceof EndpointFault) || attempt === mostAttempts) throw error
      await sleep(Math.max(backoffMs(attempt, 1000), error.retryAfterMs))
    }
  }
}

/** Makes the new vectors beside the old, which searches use until the switch. Returns how many are left to workers. */
export async function finishMove(
  database: Database,
  endpoint: EmbeddingEndpoint,
  move: Move,
  advance: (count: number) => void,
): Promise<number> {
  for (let after: string | undefined = lowestId; after;) {
    const { rows }: { rows: MemoryText[] } = await sql<MemoryText>`
      select memory_id as id, content from ${lacking(move)} and memory_id > ${after}
      order by memory_id limit ${batchSize}`.execute(database.kysely)
    after = rows.at(-1)?.id
    if (!after) break
    const { embedded } = await embedPatiently(endpoint, move, rows)
    await storeVectors(database, { tenant: move.tenant, modelId: move.model_id }, embedded)
    advance(rows.length)
  }
  await switchTo(database, move)
  return countRemaining(database, move)
}

async function switchTo({ kysely }: Database, move: Move): Promise<void> {
  const { tenant, model_id } = move
  await kysely.transaction().execute(async (trx) => {
    const own = sql`select from acta.embedding_models where tenant_id = ${tenant} and model_id = ${model_id} for update`
    if ((await own.execute(trx)).rows.length === 0) throw new UserError('Another run has chosen a different model.')
    await sql`delete from acta.embedding_models where tenant_id = ${tenant} and model_id <> ${model_id}`.execute(trx)
    await sql`update acta.embedding_models set active = true where tenant_id = ${tenant}`.execute(trx)
    await sql`
      delete from acta.embedding_queue q using acta.memory_vectors v
      where q.tenant_id = ${tenant} and v.tenant_id = ${tenant} and v.memory_id = q.memory_id and model_id = ${model_id}`.execute(
      trx,
    )
    await sql`
      insert into acta.embedding_queue (tenant_id, memory_id) select tenant_id, memory_id from ${lacking(move)}
      for key share of m on conflict (tenant_id, memory_id) do update set due_at = now(), error = null`.execute(trx)
    await sql`select acta.wake_embedders(array[${tenant}])`.execute(trx)
  })
  await sql`
    delete from acta.memory_vectors where tenant_id = ${tenant}
      and model_id not in (select model_id from acta.embedding_models where tenant_id = ${tenant})`.execute(kysely)
}
