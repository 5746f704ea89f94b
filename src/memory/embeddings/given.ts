import { sql } from 'kysely'
import type { Database, Principal } from '../../db/database.ts'
import type { EmbeddingEndpoint } from '../../models/embedding-endpoint.ts'
import { probeText } from './embed-batch.ts'
import { storeVectors } from './store-vectors.ts'
import {
  hasPgvector,
  needsPgvector,
  readModel,
  recordModel,
  refuseEmbedding,
  requireDirection,
  requireSize,
} from './tenant-model.ts'
import { usableVector } from './vector.ts'

/** Stores the embeddings that callers give with their memories. */
export class GivenEmbeddings {
  readonly #database: Database
  readonly #endpoint: EmbeddingEndpoint | undefined

  constructor(database: Database, endpoint?: EmbeddingEndpoint) {
    this.#database = database
    this.#endpoint = endpoint
  }

  /** Checks the embeddings, runs `write`, which answers for each item in order, and stores them before it returns. */
  async around<Written extends { memory_id: string }>(
    author: Principal,
    items: { content: string; embedding?: number[] | undefined }[],
    write: () => Promise<Written[]>,
  ): Promise<Written[]> {
    const given = items.flatMap(({ content, embedding }, index) => (embedding ? { content, embedding, index } : []))
    if (!given[0]) return write()
    for (const { embedding } of given) requireDirection(embedding)
    const [database, tenant] = [this.#database, author.tenant_id]
    if (!(await hasPgvector(database))) refuseEmbedding(needsPgvector)
    const known = (await readModel(database, tenant)) ?? (await this.#adoptEndpoint(tenant))
    const expected = known ?? { model: null, dimensions: given[0].embedding.length }
    for (const { embedding } of given) requireSize(expected, embedding)

    const written = await write()
    // The endpoint is down, so its size is unknown. It will embed these itself.
    if (!known && this.#endpoint) return written
    // Only now, so that a refused write fixes no size.
    const model = known ?? (await recordModel(database, tenant, undefined, expected.dimensions))
    requireSize(model, given[0].embedding)
    const vectors = given.map(({ index, ...item }) => ({ ...item, id: (written[index] as Written).memory_id }))
    const firstPieces = await this.#firstPieces(
      author,
      vectors.map(({ id }) => id),
    )
    const placed = vectors.map((vector) => ({ ...vector, ...firstPieces.get(vector.id) }))
    await storeVectors(database, { tenant, modelId: model.model_id, from: 'caller' }, placed)
    return written
  }

  /** Where the operator has set a model, no caller's vector chooses the tenant's size. */
  async #adoptEndpoint(tenant: string): ReturnType<typeof readModel> {
    const source = this.#endpoint?.defaultModel
    const vector = usableVector(source && (await this.#endpoint?.embedQuickly(source, probeText)))
    return vector && recordModel(this.#database, tenant, source, vector.length)
  }

  /** A long document is found only through its pieces, so the first of them takes its vector. */
  async #firstPieces(author: Principal, ids: string[]): Promise<Map<string, { id: string; content: string }>> {
    const rows = await this.#database.asAgent(
      author,
      sql<{ document_id: string; id: string; content: string }>`
        select distinct on (document_id) document_id, memory_id as id, content from acta.memories
        where document_id = any (${ids}::uuid[]) order by document_id, seq`,
    )
    return new Map(rows.map(({ document_id, ...piece }) => [document_id, piece]))
  }
}
