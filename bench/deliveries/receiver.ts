// Answers 200 to every POST, and tells a GET what has arrived.
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'

export interface Arrivals {
  requests: number
  distinct: number
  firstAt: number
}

const ids = new Set<unknown>()
let requests = 0
let firstAt = 0

const server = createServer((request, response) => {
  if (request.method === 'GET') {
    response.end(JSON.stringify({ requests, distinct: ids.size, firstAt } satisfies Arrivals))
    return
  }
  if (requests++ === 0) firstAt = Date.now()
  ids.add(request.headers['webhook-id'])
  request.resume().on('end', () => response.end())
})
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () => {
  console.log(
    JSON.stringify({ msg: 'receiver ready', url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/` }),
  )
})
process.on('disconnect', () => process.exit(0))
