// A process that relays TCP to a host and port, and holds what the server sends for some milliseconds.
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

const [host, port, delayMs] = process.argv.slice(2) as [string, string, string]
/** Timers count whole milliseconds, so this sleeps instead, and looks at its sockets at least this often. */
const SLICE_MS = 0.15
const neverSignalled = new Int32Array(new SharedArrayBuffer(4))
/** In order of arrival, and so of departure. No bytes means the end of the stream. */
const held: { due: number; to: Socket; bytes?: Buffer }[] = []

function hold(to: Socket, bytes?: Buffer): void {
  if (held.push({ due: performance.now() + Number(delayMs), to, bytes }) === 1) setImmediate(release)
}

function release(): void {
  if (held[0]) Atomics.wait(neverSignalled, 0, 0, Math.min(held[0].due - performance.now(), SLICE_MS))
  for (let next = held[0]; next && next.due <= performance.now(); next = held[0]) {
    held.shift()
    if (next.bytes) next.to.write(next.bytes)
    else next.to.end()
  }
  if (held.length > 0) setImmediate(release)
}

const proxy = createServer({ noDelay: true }, (client) => {
  const server = connect({ host, port: Number(port), noDelay: true })
  client.on('error', () => server.destroy()).pipe(server)
  server.on('error', () => client.destroy())
  server.on('data', (bytes: Buffer) => hold(client, bytes)).on('end', () => hold(client))
})
proxy.listen(0, '127.0.0.1', () => {
  console.log(JSON.stringify({ msg: 'proxy ready', url: `tcp://127.0.0.1:${(proxy.address() as AddressInfo).port}` }))
})
process.on('disconnect', () => process.exit(0))
