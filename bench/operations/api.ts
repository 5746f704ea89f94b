import { Agent, request } from 'node:http'

export type Fields = Record<string, unknown>

/** `body` is the request's whole body. Other fields go where the OpenAPI document names them, or else into the body. */
export type Input = Fields & { body?: unknown }

export interface Route {
  method: string
  path: string
  parameters: { name: string; in: string }[]
  hasBody: boolean
}

export interface Site {
  url: string
  databaseUrl: string
  routes: Map<string, Route>
  keys: Record<Who, string>
}

/** The admin approves what the agent asks for. */
export type Who = 'admin' | 'agent'

export interface Placed {
  method: string
  path: string
  params: { path: Fields; query: Fields; header: Fields }
  body: unknown
}

const agent = new Agent({ keepAlive: true })

/** With `node:http`, which costs less than `fetch`. Throws unless the status is a success. */
export function send(url: string, key: string, method = 'GET', body?: unknown, more = {}): Promise<string> {
  const type = Buffer.isBuffer(body) ? 'application/octet-stream' : 'application/json'
  const headers = { authorization: `Bearer ${key}`, ...(body !== undefined && { 'content-type': type }), ...more }
  return new Promise((resolve, reject) => {
    request(url, { method, headers, agent }, (response) => {
      const chunks: Buffer[] = []
      response.on('data', (chunk: Buffer) => chunks.push(chunk))
      response.on('error', reject)
      response.on('end', () => {
        const text = Buffer.concat(chunks).toString()
        if (Number(response.statusCode) < 300) resolve(text)
        else reject(new Error(`${method} ${url} gave ${text.slice(0, 1000)}`))
      })
    })
      .on('error', reject)
      .end(Buffer.isBuffer(body) ? body : JSON.stringify(body))
  })
}

/** By operation id. Those of single actions, such as `execute__charge`, are routes of the general ones. */
export async function readRoutes(url: string, key: string): Promise<Map<string, Route>> {
  type Entry = { operationId: string; parameters?: Route['parameters']; requestBody?: object }
  const { paths } = JSON.parse(await send(`${url}/openapi.json`, key)) as {
    paths: Record<string, Record<string, Entry>>
  }
  const routes = new Map<string, Route>()
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { operationId, parameters = [], requestBody }] of Object.entries(methods)) {
      if (operationId.includes('__')) continue
      routes.set(operationId, { method: method.toUpperCase(), path, parameters, hasBody: Boolean(requestBody) })
    }
  }
  return routes
}

export function place(site: Site, operation: string, { body, ...fields }: Input): Placed {
  const route = site.routes.get(operation)
  if (!route) throw new Error(`The OpenAPI document has no operation ${operation}.`)
  const within = (part?: string): Fields =>
    Object.fromEntries(
      Object.entries(fields).filter(([field]) => route.parameters.find(({ name }) => name === field)?.in === part),
    )
  const params = { path: within('path'), query: within('query'), header: within('header') }
  return { ...route, params, body: route.hasBody ? (body ?? within()) : undefined }
}

export function sendPlaced(site: Site, who: Who, { method, path, params, body }: Placed): Promise<string> {
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(String(params.path[name])))
  const query = new URLSearchParams(params.query as Record<string, string>)
  return send(`${site.url}${filled}?${query}`, site.keys[who], method, body, params.header)
}

/** For setting up. The caller vouches for the answer's shape. */
export async function call<Answer = Record<string, string>>(
  site: Site,
  operation: string,
  input: Input = {},
  who: Who = 'admin',
): Promise<Answer> {
  return JSON.parse(await sendPlaced(site, who, place(site, operation, input))) as Answer
}
