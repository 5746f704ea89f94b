import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import pg from 'pg'
import { migrate } from '../../src/db/migrate.ts'

async function asSuperuser(url, text) {
  const client = new pg.Client(url)
  await client.connect()
  return client.query(text).finally(() => client.end())
}

export async function pgvectorIsAvailable() {
  const text = `select from pg_available_extensions where name = 'vector' and default_version !~ '^0\\.[0-7]\\.'`
  return (await asSuperuser(process.env.TEST_DATABASE_URL, text)).rowCount > 0
}

/** What an operator does, on a database from `createTestDatabase`. */
export async function installPgvector(db, schema = 'public') {
  await asSuperuser(db.superuserUrl, `create extension if not exists vector schema ${schema}`)
  await migrate(db.database)
}

/** Cheap and deterministic: texts are near when they share words. */
function wordVector(text, size = 64) {
  const vector = Array(size).fill(0.001)
  for (const word of text.toLowerCase().match(/\p{L}+|\d+/gu) ?? []) {
    vector[createHash('sha256').update(word).digest().readUInt32BE() % size] += 1
  }
  return vector
}

/** An OpenAI-compatible endpoint on loopback. Set `intercept` to hold a request, or to answer `{ status, headers }`. */
export async function startEmbeddingEndpoint(
  embed = ({ input, dimensions }) => input.map((text) => wordVector(text, dimensions)),
) {
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined)
    if (!body || request.url !== '/v1/embeddings') return response.writeHead(404).end()
    endpoint.requests.push({ ...body, authorization: request.headers.authorization })
    const refusal = await endpoint.intercept?.(body)
    if (refusal) return response.writeHead(refusal.status, refusal.headers).end(JSON.stringify({ error: body }))
    const data = (await embed(body)).map((embedding, index) => ({ object: 'embedding', index, embedding }))
    response.writeHead(200, { 'content-type': 'application/json' })
    response.end(JSON.stringify({ object: 'list', model: body.model, data }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}/v1`
  const endpoint = {
    url,
    env: { ACTA_EMBEDDING_URL: url, ACTA_EMBEDDING_MODEL: 'test-model' },
    requests: [],
    intercept: undefined,
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
  return endpoint
}
