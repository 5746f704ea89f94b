import { once } from 'node:events'
import { request } from 'node:http'
import { buffer, json } from 'node:stream/consumers'
import { fastify } from 'fastify'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { allowSlowUploads } from '../../src/http/slow-uploads.ts'

const mib = Buffer.alloc(2 ** 20)
const period = 60_000
let app
beforeEach(async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] })
  app = fastify({ requestTimeout: period, forceCloseConnections: true })
  app.addContentTypeParser('*', (_request, _body, done) => done(null))
  const count = async ({ raw }) => (await buffer(raw)).length
  app.post('/other', count)
  await app.register(async (uploads) => {
    allowSlowUploads(uploads)
    uploads.post('/upload', count)
  })
  await app.listen({ host: '127.0.0.1', port: 0 })
})
afterEach(() => {
  vi.useRealTimers()
  return app.close()
})

/** Sends `first`, and then reports the request's timeout as Node does. */
async function outlast(path, first) {
  const sending = request(`${app.listeningOrigin}${path}`, { method: 'POST', headers: { 'content-type': 'a/b' } })
  const answer = once(sending, 'response').then(([response]) => response)
  sending.on('error', () => {}).flushHeaders()
  const [{ socket }] = await once(app.server, 'request')
  async function send(bytes) {
    const expected = socket.bytesRead + bytes.length
    sending.write(bytes)
    while (socket.bytesRead < expected) await new Promise(setImmediate)
  }
  await send(first)
  app.server.emit('clientError', Object.assign(new Error(), { code: 'ERR_HTTP_REQUEST_TIMEOUT' }), socket)
  return { sending, answer, send }
}

test('an upload outlasts the timeout while it keeps coming', async () => {
  const { sending, answer, send } = await outlast('/upload', mib)
  await send(mib)
  vi.advanceTimersByTime(period)
  sending.end('x')
  expect(await json(await answer)).toBe(2 * mib.length + 1)
})

test('a trickle gets 408, at once or later, and so does any other route', async () => {
  const slowed = await outlast('/upload', mib)
  await slowed.send('x')
  vi.advanceTimersByTime(period)
  for (const { answer } of [slowed, await outlast('/upload', 'x'), await outlast('/other', mib)]) {
    expect((await answer).statusCode).toBe(408)
  }
})
