import { sql } from 'kysely'
import type { Database } from '../../db/database.ts'
import { probe } from '../../memory/embeddings/embed-batch.ts'
import { hasPgvector, needsPgvector } from '../../memory/embeddings/tenant-model.ts'
import type { EmbeddingEndpoint } from '../../models/embedding-endpoint.ts'
import { type Finding, ok } from './finding.ts'

export async function checkEmbeddings(database: Database, endpoint: EmbeddingEndpoint | undefined): Promise<Finding> {
  if (!(await hasPgvector(database))) {
    if (!endpoint) return ok('Without pgvector, memories are searched by keywords alone.')
    return { status: 'fail', message: 'An embedding endpoint is set, but pgvector is not ready.', fix: needsPgvector }
  }
  if (!endpoint) return ok('pgvector is ready. With no endpoint set, embeddings come from callers alone.')
  const { model } = endpoint.defaultModel
  const dimensions = await probe(endpoint, endpoint.defaultModel, AbortSignal.timeout(10_000))
  const rows = await database.asEngine(sql<{ detail: string }>`
    select format('%s: uses %s, with %s dimensions.', tenant_id, coalesce(model, 'its callers'' vectors'), dimensions) as detail
    from acta.embedding_models where active and (model is distinct from ${model} or dimensions <> ${dimensions})
    union all
    select format('%s: %s waiting. %s', tenant_id, count(*), error) from acta.embedding_queue
    where error is not null group by tenant_id, error
    order by 1`)
  if (rows.length === 0) return ok(`${model} answers with ${dimensions} dimensions.`)
  return {
    status: 'warn',
    message: `Some memories are not embedded with ${model}.`,
    details: rows.map(({ detail }) => detail),
    fix: '`acta memory reembed --tenant NAME` moves a tenant to that model, and tries its waiting memories again.',
  }
}
