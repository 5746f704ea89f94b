import { type RawBuilder, sql } from 'kysely'
import type { Database, Principal } from '../../db/database.ts'
import type { EmbeddingEndpoint } from '../../models/embedding-endpoint.ts'
import {
  needsPgvector,
  refuseEmbedding,
  requestFor,
  requireDirection,
  requireSize,
  type TenantModel,
} from './tenant-model.ts'
import { toStored, usableVector, widthOf } from './vector.ts'

export interface NearestQuery {
  text?: string | undefined
  /** Used in place of `text`. Checked by `embeddingSchema` already. */
  embedding?: number[] | undefined
  /** A condition on `acta.memories`, whose alias is `m`. */
  filter?: RawBuilder<unknown> | undefined
  limit: number
}

export interface Near {
  memory_id: string
  /** The cosine, from -1 to 1. */
  similarity: number
}

interface Space extends TenantModel {
  schema: string
  /** Whether the caller sees too many vectors to compare them all. */
  crowded: boolean
}

interface Row {
  memory_id: string
  distance: number
}

const exactUpTo = 2000
const rememberedCallers = 1000
const rememberMs = 10_000
export const searchBreadth = 100

/** Finds the searchable memories nearest to a query, among those that the caller may see. Make one per process. */
export class NearestMemories {
  readonly #database: Database
  readonly #endpoint: EmbeddingEndpoint | undefined
  /** Saves a round trip. It holds no permission, and a search with a model that has been replaced finds nothing. */
  readonly #crowded = new Map<string, { space: Space; until: number }>()

  constructor(database: Database, endpoint?: EmbeddingEndpoint) {
    this.#database = database
    this.#endpoint = endpoint
  }

  /** Nearest first. Empty when a text cannot be embedded now, so that the search goes on with keywords. */
  async find(caller: Principal, query: NearestQuery): Promise<Near[]> {
    if (!query.embedding && !(this.#endpoint && query.text)) return []
    if (query.embedding) requireDirection(query.embedding)
    const key = JSON.stringify([caller.tenant_id, caller.agent_id])
    const known = this.#crowded.get(key)
    const usable = known && known.until > performance.now() && known.space.dimensions === query.embedding?.length
    if (usable && query.embedding) {
      const found = await this.#scan(caller, known.space, query.embedding, query, 'index')
      if (found.length === query.limit) return found
    }
    this.#crowded.delete(key)

    const space = await this.#readSpace(caller)
    if (!space && query.embedding) refuseEmbedding(needsPgvector)
    if (!space?.model_id) return []
    const embedding = query.embedding ?? (await this.#embed(space, query.text as string))
    if (!embedding) return []
    requireSize(space, embedding)
    if (space.crowded) {
      const found = await this.#scan(caller, space, embedding, query, 'index')
      if (found.length === query.limit) {
        if (this.#crowded.size >= rememberedCallers) this.#crowded.clear()
        this.#crowded.set(key, { space, until: performance.now() + rememberMs })
        return found
      }
    }
    return this.#scan(caller, space, embedding, query, 'exact')
  }

  async #embed(space: Space, text: string): Promise<number[] | undefined> {
    const request = requestFor(space)
    const vector = usableVector(request && (await this.#endpoint?.embedQuickly(request, text)))
    return vector?.length === space.dimensions ? vector : undefined
  }

  async #readSpace(caller: Principal): Promise<Space | undefined> {
    const [space] = await this.#database.asAgent(
      caller,
      sql<Space>`
        select schema, model_id, model, dimensions, shortened, exists (
          select from acta.memory_vectors v where v.model_id = e.model_id and searchable offset ${sql.lit(exactUpTo)}) as crowded
        from acta.vector_support left join acta.embedding_models e on active`,
    )
    return space
  }

  async #scan(
    caller: Principal,
    { schema, model_id, dimensions }: Space,
    embedding: number[],
    { filter, limit }: NearestQuery,
    method: 'index' | 'exact',
  ): Promise<Near[]> {
    const width = sql.lit(widthOf(dimensions))
    const type = sql`${sql.id(schema)}.halfvec(${width})`
    const target = `[${toStored(embedding)}]`
    const distance = sql`(embedding::${type} operator(${sql.id(schema)}.<#>) ${target}::${type})`
    const filtered = sql`and exists (
      select from acta.memories m where m.tenant_id = v.tenant_id and m.memory_id = v.memory_id and (${filter}))`
    // With sorting off, only the index can give the order. Without the width, the index cannot be used.
    const breadth = Math.min(Math.max(searchBreadth, limit), 1000)
    const indexed = ['enable_sort = off', 'hnsw.iterative_scan = relaxed_order', `hnsw.ef_search = ${breadth}`]
    const planned = sql.id('acta', `nearest_${widthOf(dimensions)}`)
    const rows =
      method === 'index' && !filter
        ? await this.#database.asAgent(
            caller,
            sql<Row>`select * from ${planned}(${model_id}, ${target}, ${limit}, ${breadth})`,
          )
        : await this.#database.asAgent(
            caller,
            sql<Row>`
        select memory_id, ${distance} as distance from acta.memory_vectors v
        where searchable and model_id = ${model_id}
          and exists (select from acta.embedding_models where model_id = ${model_id} and active)
          ${method === 'index' ? sql`and width = ${width}` : sql``} ${filter ? filtered : sql``}
        order by distance limit ${limit}`,
            { setup: ['jit = off', ...(method === 'index' ? indexed : [])].map((setting) => `set local ${setting}`) },
          )
    return rows
      .map(({ memory_id, distance }) => ({ memory_id, similarity: Math.max(-1, Math.min(1, -distance)) }))
      .sort((a, b) => b.similarity - a.similarity)
  }
}
