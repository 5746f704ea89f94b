import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'

/** A server on loopback. `answer` gets the request and its body, and gives a status, or nothing to hang. */
export async function receive(answer) {
  const server = createServer(async (request, response) => {
    const status = answer(request, await text(request).catch(() => '{}'))
    if (status) response.writeHead(status, { 'content-type': 'application/json' }).end('{}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
}

const valuesOf = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]))

/** Takes OTLP over HTTP, as JSON. */
export async function openCollector() {
  const spans = []
  const bodies = []
  const server = await receive((request, body) => {
    if (request.url !== '/v1/traces') return 404
    bodies.push(body)
    for (const { resource, scopeSpans } of JSON.parse(body).resourceSpans ?? []) {
      const service = valuesOf(resource.attributes)['service.name']
      for (const span of scopeSpans.flatMap((scope) => scope.spans)) {
        spans.push({ ...span, service, attributes: valuesOf(span.attributes) })
      }
    }
    return 200
  })
  /** Each span of a trace as the names that lead to it, from a root, or from a parent that never came. */
  function paths(traceId) {
    const inTrace = spans.filter((span) => span.traceId === traceId)
    const pathOf = ({ name, parentSpanId }) => {
      const parent = inTrace.find(({ spanId }) => spanId === parentSpanId)
      return [parent ? pathOf(parent) : parentSpanId, name].filter(Boolean).join(' > ')
    }
    return inTrace.map(pathOf).sort()
  }
  return { ...server, spans, bodies, paths }
}

/** From a sample's name and labels to its value. */
export async function scrape(url) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n').filter((line) => /^\w/.test(line))
  return Object.fromEntries(lines.map((line) => [line.replace(/ \S+$/, ''), Number(line.split(' ').at(-1))]))
}
