import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

/** Takes the outbox's messages on loopback. */
export async function startReceiver() {
  const bodies = []
  const server = createServer(async (request, response) => {
    bodies.push(await json(request))
    response.end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    bodies,
    close: () => server.close().closeAllConnections(),
  }
}
