import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { createParser } from 'eventsource-parser'
import { onTestFinished } from 'vitest'
import { openBank } from '../support/bank.ts'

export const openProject = () => openBank({ project: fileURLToPath(new URL('../fixtures/events', import.meta.url)) })

export function newTrace() {
  const id = randomBytes(16).toString('hex')
  return { id, headers: { traceparent: `00-${id}-00f067aa0ba902b7-01` } }
}

/** Reads a stream into `items` until it ends, is closed, or has given `most` items. */
export async function follow({ url, key }, { after = undefined, query = '', most = Infinity } = {}) {
  const closing = new AbortController()
  const response = await fetch(`${url}/events/stream${query}`, {
    headers: { authorization: `Bearer ${key}`, ...(after !== undefined && { 'last-event-id': String(after) }) },
    signal: closing.signal,
  })
  const stream = { status: response.status, items: [], text: '', close: () => closing.abort() }
  if (!response.ok) return { ...stream, problem: await response.json() }
  const parser = createParser({
    onEvent({ id, event, data }) {
      if (stream.items.length < most) stream.items.push({ id: Number(id), event, ...JSON.parse(data) })
      if (stream.items.length === most) closing.abort()
    },
  })
  async function read() {
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      stream.text += text
      parser.feed(text)
    }
  }
  const ended = read().catch((error) => {
    if (!closing.signal.aborted) throw error
  })
  return Object.assign(stream, { ended })
}

/** A destination on loopback, which answers with each of `statuses` and then with 200. Returns the bodies that it gets. */
export async function receiver(bank, name, statuses = []) {
  const bodies = []
  const server = createServer(async (request, response) => {
    bodies.push(await json(request))
    response.writeHead(statuses.shift() ?? 200, { connection: 'close' }).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  await bank.acta('destinations', 'create', name, '--url', `http://127.0.0.1:${server.address().port}/`)
  return bodies
}
