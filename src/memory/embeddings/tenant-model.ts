import { sql } from 'kysely'
import { ActaError } from '../../base/errors.ts'
import type { Database } from '../../db/database.ts'
import type { EmbeddingModel } from '../../models/embedding-endpoint.ts'
import { hasDirection } from './vector.ts'

export interface TenantModel {
  model_id: number
  /** Null when callers bring their own vectors. */
  model: string | null
  dimensions: number
  shortened: boolean
}

export const needsPgvector =
  'Embeddings need pgvector 0.8 or later. As a superuser, run `create extension vector` in this database, and then `acta migrate`.'

export async function hasPgvector(database: Database): Promise<boolean> {
  return (await database.asEngine(sql`select from acta.vector_support`)).length > 0
}

export async function readModel(database: Database, tenant: string): Promise<TenantModel | undefined> {
  const [model] = await database.asEngine(sql<TenantModel>`
    select model_id, model, dimensions, shortened from acta.embedding_models where tenant_id = ${tenant} and active`)
  return model
}

/** The first to be recorded stays, and is what this returns. */
export async function recordModel(
  database: Database,
  tenant: string,
  source: EmbeddingModel | undefined,
  dimensions: number,
): Promise<TenantModel> {
  await database.asEngine(sql`
    insert into acta.embedding_models (tenant_id, model, dimensions, shortened, active)
    values (${tenant}, ${source?.model ?? null}, ${dimensions}, ${source?.dimensions !== undefined}, true)
    on conflict do nothing`)
  return (await readModel(database, tenant)) as TenantModel
}

/** What to ask the endpoint for, unless callers bring the vectors. */
export function requestFor({ model, dimensions, shortened }: TenantModel): EmbeddingModel | undefined {
  return model === null ? undefined : { model, dimensions: shortened ? dimensions : undefined }
}

export function sizeFault(
  { model, dimensions }: Pick<TenantModel, 'model' | 'dimensions'>,
  size: number,
): string | undefined {
  if (size === dimensions) return undefined
  const name = model === null ? '"caller" (set by its first embedding)' : `"${model}"`
  return `The embedding has ${size} dimensions, but this tenant's model, ${name}, has ${dimensions}.`
}

export function refuseEmbedding(message: string): never {
  throw new ActaError('invalid_input', message, { errors: [{ path: 'embedding', message }] })
}

export function requireDirection(embedding: number[]): void {
  if (!hasDirection(embedding)) refuseEmbedding('The embedding is all zeros, so nothing is near it.')
}

export function requireSize(model: Pick<TenantModel, 'model' | 'dimensions'>, embedding: number[]): void {
  const fault = sizeFault(model, embedding.length)
  if (fault) refuseEmbedding(fault)
}
