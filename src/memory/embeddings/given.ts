import { sql } from 'kysely'
import pg from 'pg'
import type { Database, Principal } from '../../db/database.ts'
import type { EmbeddingEndpoint } from '../../models/embedding-endpoint.ts'
import type { Alongside } from '../store.ts'
import { probeText } from './embed-batch.ts'
import {
  hasPgvector,
  needsPgvector,
  readModel,
  recordModel,
  refuseEmbedding,
  requireDirection,
  requireSize,
} from './tenant-model.ts'
import { toStored, usableVector } from './vector.ts'

/** Stores the embeddings that callers give with their memories. */
export class GivenEmbeddings {
  readonly #database: Database
  readonly #endpoint: EmbeddingEndpoint | undefined

  constructor(database: Database, endpoint?: EmbeddingEndpoint) {
    this.#database = database
    this.#endpoint = endpoint
  }

  /** Checks the embeddings, and gives `write` the call that stores them in its own statement. */
  async around<Written>(
    author: Principal,
    items: { embedding?: number[] | undefined }[],
    write: (alongside?: Alongside) => Promise<Written>,
  ): Promise<Written> {
    const given = items.flatMap(({ embedding }, index) => (embedding ? { embedding, place: index + 1 } : []))
    if (!given[0]) return write()
    for (const { embedding } of given) requireDirection(embedding)
    const [database, tenant] = [this.#database, author.tenant_id]
    if (!(await hasPgvector(database))) refuseEmbedding(needsPgvector)
    const known = (await readModel(database, tenant)) ?? (await this.#adoptEndpoint(tenant))
    const expected = known ?? { model: null, dimensions: given[0].embedding.length }
    for (const { embedding } of given) requireSize(expected, embedding)

    // The endpoint is down, so its size is unknown. It will embed these itself.
    if (!known && this.#endpoint) return write()
    const vectors = JSON.stringify(
      given.map(({ place, embedding }) => ({ place, embedding: `{${toStored(embedding)}}` })),
    )
    try {
      return await write(
        (ids) => sql`acta.store_given_vectors(${ids}, ${known?.model_id ?? null}, ${expected.dimensions}, ${vectors})`,
      )
    } catch (error) {
      const lostRace = error instanceof pg.DatabaseError && error.constraint === 'embedding_size'
      if (lostRace) requireSize((await readModel(database, tenant)) ?? expected, given[0].embedding)
      throw error
    }
  }

  /** Where the operator has set a model, no caller's vector chooses the tenant's size. */
  async #adoptEndpoint(tenant: string): ReturnType<typeof readModel> {
    const source = this.#endpoint?.defaultModel
    const vector = usableVector(source && (await this.#endpoint?.embedQuickly(source, probeText)))
    return vector && recordModel(this.#database, tenant, source, vector.length)
  }
}
