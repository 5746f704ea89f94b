import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

export interface Trips {
  count: number
  /** For how long at least one was under way. */
  ms: number
}

export interface WireClock extends AsyncDisposable {
  /** The database, through the clock. */
  url: string
  /** The round trips that began since the last call. */
  take(): Trip[]
}

interface Trip {
  start: number
  end: Promise<number>
}

/** PostgreSQL ends each answer with ReadyForQuery: these bytes, and one of status. */
const ready = Buffer.from('Z\0\0\0\x05')

/** Leaves out what went on after `until`, which the answer did not wait for. */
export async function sumOf(trips: Trip[], until: number): Promise<Trips> {
  let ms = 0
  let busyUntil = 0
  for (const { start, end } of trips.toSorted((a, b) => a.start - b.start)) {
    ms += Math.max(0, Math.min(await end, until) - Math.max(start, busyUntil))
    busyUntil = Math.max(busyUntil, await end)
  }
  return { count: trips.length, ms }
}

/** Takes Acta's statements at the wire, sends the same bytes to PostgreSQL itself, and times each answer. */
export async function startWireClock(databaseUrl: string): Promise<WireClock> {
  const url = new URL(databaseUrl)
  const upstream = { host: url.hostname, port: Number(url.port || 5432), noDelay: true }
  const trips: Trip[] = []

  function relay(client: Socket): void {
    const server = connect(upstream)
    let finish: ((at: number) => void) | undefined
    client.on('data', (bytes: Buffer) => {
      if (!finish) {
        const { promise, resolve } = Promise.withResolvers<number>()
        finish = resolve
        trips.push({ start: performance.now(), end: promise })
      }
      server.write(bytes)
    })
    let tail = Buffer.alloc(0)
    server.on('data', (bytes: Buffer) => {
      tail = Buffer.concat([tail, bytes.subarray(-6)]).subarray(-6)
      if (tail.subarray(0, 5).equals(ready)) {
        finish?.(performance.now())
        finish = undefined
      }
      client.write(bytes)
    })
    for (const socket of [client, server]) {
      socket.on('error', () => {})
      socket.on('close', () => {
        finish?.(performance.now())
        client.end()
        server.end()
      })
    }
  }

  const listener = createServer({ noDelay: true }, relay).listen(0, '127.0.0.1')
  await once(listener, 'listening')
  url.host = `127.0.0.1:${(listener.address() as AddressInfo).port}`
  url.searchParams.set('sslmode', 'disable')
  return {
    url: url.href,
    take: () => trips.splice(0),
    [Symbol.asyncDispose]: () => listener[Symbol.asyncDispose](),
  }
}
