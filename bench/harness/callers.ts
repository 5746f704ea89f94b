import { connect, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { interrupted } from './wait-for.ts'

export interface Call {
  path: string
  /** JSON, in ASCII. */
  body: string
  idempotencyKey?: string
}

export interface Answer {
  status: number
  /** With its head. */
  text: string
}

interface Line {
  socket: Socket
  text: string
  pending?: PromiseWithResolvers<Answer>
}

const buffer = Buffer.allocUnsafe(65_536)

/** Any number of callers. A call that finds no idle connection opens one, so a slow answer holds up no other call. */
export class Callers implements Disposable {
  readonly #url: URL
  readonly #headers: string
  readonly #mostConnections: number
  readonly #lines = new Set<Line>()
  #idle: Line[] = []

  constructor(url: string, key: string, mostConnections = 15_000) {
    this.#url = new URL(url)
    this.#headers = `host: ${this.#url.host}\r\ncontent-type: application/json\r\nauthorization: Bearer ${key}\r\n`
    this.#mostConnections = mostConnections
  }

  get connections(): number {
    return this.#lines.size
  }

  get areAllBusy(): boolean {
    return this.#idle.length === 0 && this.#lines.size >= this.#mostConnections
  }

  post({ path, body, idempotencyKey }: Call): Promise<Answer> {
    const line = this.#idle.pop() ?? this.#open()
    const key = idempotencyKey ? `idempotency-key: ${idempotencyKey}\r\n` : ''
    line.text = ''
    line.pending = Promise.withResolvers()
    line.socket.write(
      `POST ${path} HTTP/1.1\r\n${this.#headers}${key}content-length: ${body.length}\r\n\r\n${body}`,
      'latin1',
    )
    return line.pending.promise
  }

  [Symbol.dispose](): void {
    for (const { socket } of this.#lines) socket.destroy()
  }

  #open(): Line {
    const callback = (bytes: number): boolean => {
      line.text += buffer.toString('latin1', 0, bytes)
      const { text } = line
      const headEnd = text.indexOf('\r\n\r\n')
      if (headEnd < 0 || text.length < headEnd + 4 + Number(/\r\ncontent-length: (\d+)/i.exec(text)?.[1])) return true
      this.#idle.push(line)
      line.pending?.resolve({ status: Number(text.slice(9, 12)), text })
      return true
    }
    const { hostname: host, port } = this.#url
    const socket = connect({ host, port: Number(port), noDelay: true, onread: { buffer, callback } })
    const line: Line = { socket, text: '' }
    // Shorter than the server's keep-alive, so that no call meets a connection that is being closed.
    socket.setTimeout(65_000, () => socket.destroy(new Error(`${this.#url} gave no answer in 65 s.`)))
    socket.on('error', (error) => line.pending?.reject(error))
    socket.on('close', () => {
      line.pending?.reject(new Error(`${this.#url} closed a connection.`))
      this.#lines.delete(line)
      this.#idle = this.#idle.filter((other) => other !== line)
    })
    this.#lines.add(line)
    return line
  }
}

export function expectStatus({ status, text }: Answer, ...expected: number[]): void {
  if (!expected.includes(status)) throw new Error(`Expected ${expected.join(' or ')}, but got:\n${text}`)
}

/**
 * Starts calls at a fixed rate, whether or not earlier ones have been answered, and resolves when all are. `call` gets the
 * time at which it was due: a latency counted from then includes whatever held up the generator.
 */
export async function arrive(
  perSecond: number,
  seconds: number,
  call: (dueAt: number) => Promise<void>,
): Promise<void> {
  const start = performance.now()
  const total = Math.round(perSecond * seconds)
  const dueAt = (index: number): number => start + (index * 1000) / perSecond
  const failures: unknown[] = []
  let open = 0
  for (let index = 0; index < total || open > 0; await sleep(Math.max(1, dueAt(index) - performance.now()))) {
    interrupted.throwIfAborted()
    // In slices, so that a generator that has fallen behind still reads its answers.
    for (const end = Math.min(total, index + 1000); index < end && dueAt(index) <= performance.now(); index++) {
      open++
      call(dueAt(index)).then(
        () => open--,
        (error: unknown) => failures.push(error),
      )
    }
    if (failures.length > 0) throw failures[0]
  }
}

/** Keeps `connections` calls in flight, and returns how many were answered in a second. */
export async function saturate(connections: number, seconds: number, call: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  let answered = 0
  await Promise.all(
    Array.from({ length: connections }, async () => {
      for (; performance.now() < start + seconds * 1000; answered++) {
        interrupted.throwIfAborted()
        await call()
      }
    }),
  )
  return (answered * 1000) / (performance.now() - start)
}
