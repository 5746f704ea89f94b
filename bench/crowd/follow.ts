import { once } from 'node:events'
import { get, type IncomingMessage } from 'node:http'

export interface Follower extends Disposable {
  /** How many outcomes it has had. Throws if one was skipped or repeated, or the stream has ended. */
  outcomes(): number
}

const marker = Buffer.from('\nevent: outcome\n')
/** Holds a marker and the id line before it. */
const overlap = marker.length + 24

/** Reads a stream without parsing its data, since a thousand of these share the server's cores. */
export async function follow(url: string, key: string): Promise<Follower> {
  const request = get(new URL('/events/stream', url), { agent: false, headers: { authorization: `Bearer ${key}` } })
  const [response] = (await once(request, 'response')) as [IncomingMessage]
  let fault = response.statusCode === 200 ? undefined : `was answered with ${response.statusCode}`
  let tail: Buffer = Buffer.alloc(0)
  let lastId: number | undefined
  let outcomes = 0

  function scan(bytes: Buffer, from: number, before: number): void {
    for (let at = bytes.indexOf(marker, from); at >= 0 && at < before; at = bytes.indexOf(marker, at + 1)) {
      const id = Number(bytes.toString('latin1', bytes.lastIndexOf(' ', at), at))
      if (lastId !== undefined && id !== lastId + 1) fault ??= `went from ${lastId} to ${id}`
      lastId = id
      outcomes++
    }
  }

  response.on('data', (chunk: Buffer) => {
    const seam = Buffer.concat([tail, chunk.subarray(0, 2 * overlap)])
    scan(seam, Math.max(0, tail.length - marker.length + 1), tail.length + overlap)
    scan(chunk, overlap, chunk.length)
    tail = Buffer.from((chunk.length < overlap ? seam : chunk).subarray(-overlap))
  })
  response.on('error', () => {}).on('close', () => (fault ??= 'ended'))
  return {
    outcomes() {
      if (fault) throw new Error(`A stream ${fault}.`)
      return outcomes
    },
    [Symbol.dispose]: () => void request.destroy(),
  }
}
