import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { parse } from 'pg-connection-string'

/** A loopback TCP proxy in front of PostgreSQL that can cut a connection, or stall it without closing it. */
export async function startProxy(databaseUrl) {
  const addressOf = (url) => {
    const { host, port } = parse(url)
    return host.startsWith('/') ? { path: `${host}/.s.PGSQL.${port || 5432}` } : { host, port: Number(port || 5432) }
  }
  let target = addressOf(databaseUrl)
  const links = new Set()
  const proxy = {
    url: '',
    links,
    /** Sees each chunk that a client sends. It may return 'before' or 'after' to cut the connection around it. */
    onSend: (_chunk, _link) => undefined,
    retarget(url) {
      target = addressOf(url)
    },
    async close() {
      for (const link of links) link.cut()
      await new Promise((resolve) => server.close(resolve))
    },
  }
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ ...target, noDelay: true })
    const link = {
      listens: false,
      cut() {
        links.delete(link)
        client.destroy()
        upstream.destroy()
      },
      stall() {
        client.pause()
        upstream.unpipe(client).pause()
      },
      resume() {
        client.resume()
        upstream.pipe(client)
      },
    }
    links.add(link)
    for (const socket of [client, upstream]) socket.on('error', link.cut).on('close', link.cut)
    upstream.pipe(client)
    client.on('data', (chunk) => {
      link.listens ||= chunk.includes('listen ')
      const cut = proxy.onSend(chunk, link)
      if (cut === 'before') return link.cut()
      if (cut === 'after') upstream.unpipe(client)
      upstream.write(chunk, () => cut === 'after' && link.cut())
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { user, password, database } = parse(databaseUrl)
  proxy.url = `postgres://${user}:${encodeURIComponent(password ?? '')}@127.0.0.1:${server.address().port}/${database}`
  return proxy
}
