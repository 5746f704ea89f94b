import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { createDestination } from '../../src/outbox/destinations.ts'
import { eventually, openBank } from '../support/bank.ts'

/** A receiver on loopback. `answer(id, script)` decides its replies to one order; the default is 200. */
export async function startReceiver(fallback = () => ({})) {
  const requests = []
  const scripts = new Map()
  const of = (id) => requests.filter((request) => request.id === id)
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined)
    if (body === undefined) return
    const { id } = JSON.parse(body)
    requests.push({ id, body, path: request.url, headers: request.headers })
    const reply = await (scripts.has(id) ? scripts.get(id)(of(id).length) : fallback())
    response.writeHead(reply.status ?? 200, reply.headers).end(reply.body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}/hook`,
    requests,
    of,
    answer: (id, script) => scripts.set(id, script),
    close: () => server.close().closeAllConnections(),
  }
}

/** A reply that is held until the test gives it. */
export function heldReply() {
  const { promise: reply, resolve: give } = Promise.withResolvers()
  return { reply, give }
}

/** The orders project, with the destination `shop` and no worker yet. */
export async function openShop(settings = {}, fallback = undefined) {
  const bank = await openBank({ project: fileURLToPath(new URL('../fixtures/outbox', import.meta.url)) })
  const receiver = await startReceiver(fallback)
  const secret = await createDestination(bank.database, 'shop', { url: receiver.url, timeout_ms: 120_000, ...settings })
  const messageOf = async ({ output }) => (await bank.get(`/outbox/${output.message_id}`)).body
  return {
    ...bank,
    receiver,
    secret,
    messageOf,
    /** The execution's message, once it has this status. */
    async reaches(execution, status) {
      await eventually(async () => (await messageOf(execution)).status, 40_000).toBe(status)
      return messageOf(execution)
    },
    async close() {
      receiver.close()
      await bank.close()
    },
  }
}
