import { setImmediate } from 'node:timers/promises'
import { ActaError } from '../base/errors.ts'
import { isUnavailable } from './faults.ts'

export interface Mergeable {
  /** Its characters count towards the limits. */
  json: string
  /** How many rows it concerns. The default is one. */
  rows?: number
}

interface Size {
  rows: number
  characters: number
}

export interface MergerOptions<Request, Answer> {
  /** What is merged, as the start of a sentence: "Events". */
  subject: string
  /** A merge ends with the request that reaches either of these. */
  mergeLimit: Size
  /** While this much waits, more is refused as `unavailable`. */
  waitingLimit: Size
  /** Carries out all of the requests or none, and answers each in order. */
  run(requests: Request[]): Promise<Answer[]>
}

interface Waiting<Request, Answer> {
  request: Request
  resolve(answer: Answer): void
  reject(error: unknown): void
}

const reaches = (size: Size, limit: Size): boolean => size.rows >= limit.rows || size.characters >= limit.characters

/** Merges concurrent requests into one transaction. There is no timer: a merge leaves when the last has returned. */
export class Merger<Request extends Mergeable, Answer> {
  readonly #options: MergerOptions<Request, Answer>
  readonly #waiting: Waiting<Request, Answer>[] = []
  readonly #waitingSize: Size = { rows: 0, characters: 0 }
  #flushing = false

  constructor(options: MergerOptions<Request, Answer>) {
    this.#options = options
  }

  /** Resolves once the request has committed. Throws at once if too much is waiting. */
  add(request: Request): Promise<Answer> {
    const { subject, waitingLimit } = this.#options
    if (reaches(this.#waitingSize, waitingLimit)) {
      throw new ActaError('unavailable', `${subject} are arriving faster than the database takes them.`)
    }
    this.#waitingSize.rows += request.rows ?? 1
    this.#waitingSize.characters += request.json.length
    return new Promise((resolve, reject) => {
      this.#waiting.push({ request, resolve, reject })
      if (!this.#flushing) void this.#flush()
    })
  }

  async #flush(): Promise<void> {
    this.#flushing = true
    while (this.#waiting.length > 0) {
      // Lets in the requests that have already reached this turn of the event loop.
      await setImmediate()
      await this.#send(this.#takeMerge())
    }
    this.#flushing = false
  }

  #takeMerge(): Waiting<Request, Answer>[] {
    const size = { rows: 0, characters: 0 }
    let count = 0
    for (const { request } of this.#waiting) {
      if (reaches(size, this.#options.mergeLimit)) break
      count++
      size.rows += request.rows ?? 1
      size.characters += request.json.length
    }
    this.#waitingSize.rows -= size.rows
    this.#waitingSize.characters -= size.characters
    return this.#waiting.splice(0, count)
  }

  async #send(merge: Waiting<Request, Answer>[]): Promise<void> {
    try {
      const answers = await this.#options.run(merge.map(({ request }) => request))
      for (const [index, { resolve }] of merge.entries()) resolve(answers[index] as Answer)
    } catch (error) {
      if (merge.length === 1 || isUnavailable(error)) {
        for (const { reject } of merge) reject(error)
        return
      }
      // One bad request must neither fail its neighbours nor cost each of them a commit, so it is found by halves.
      const half = Math.ceil(merge.length / 2)
      await this.#send(merge.slice(0, half))
      await this.#send(merge.slice(half))
    }
  }
}
