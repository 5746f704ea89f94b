import { Readable } from 'node:stream'
import { ActaError } from '../../base/errors.ts'
import type { FaultLog } from '../../base/log.ts'
import type { Caller } from '../../identity/caller.ts'
import { type FeedItem, type FeedPage, joinFrames } from './page.ts'
import type { Tail } from './tail.ts'

export interface StreamFilter {
  types?: string[]
  actions?: string[]
}

/** One reader's server-sent events. It reads a page only when the reader has taken the last, so nothing piles up. */
export class FeedStream extends Readable {
  readonly caller: Caller
  readonly #filter: StreamFilter
  readonly #tail: Tail
  readonly #faults: FaultLog
  #position = 0
  #sentPosition = 0
  #state: 'opening' | 'wanted' | 'reading' | 'sent' | 'ended' = 'opening'

  constructor(caller: Caller, filter: StreamFilter, tail: Tail, faults: FaultLog) {
    super({ highWaterMark: 16_384 })
    this.caller = caller
    this.#filter = filter
    this.#tail = tail
    this.#faults = faults
  }

  /** Reads the first page now, while a fault in it can still be the answer's status. */
  async begin(position: number): Promise<void> {
    const first = position < this.#tail.head ? await this.#tail.pageAfter(position) : undefined
    if (this.#state === 'ended') throw new ActaError('unavailable', 'The stream ended before it began.')
    this.#position = this.#sentPosition = position
    // With an id at once, even a reader that reconnects before the first event misses nothing.
    this.#send(`retry: 1000\nid: ${position}\n\n`)
    if (first) this.#take(first)
  }

  override _read(): void {
    if (this.#state === 'sent') this.#state = 'wanted'
    this.catchUp()
  }

  catchUp(): void {
    if (this.#state !== 'wanted' || this.#position >= this.#tail.head) return
    this.#state = 'reading'
    this.#tail.pageAfter(this.#position).then(
      (page) => {
        if (this.#state === 'ended') return
        this.#state = 'wanted'
        this.#take(page)
        this.catchUp()
      },
      (error: unknown) => {
        // The reader reconnects, and then goes on or is told why it cannot.
        if (!(error instanceof ActaError)) this.#faults.report('Could not read the feed for a stream', error)
        this.finish()
      },
    )
  }

  /** Keeps proxies from closing a quiet stream, and moves the reader's id past what was filtered out. */
  beat(): void {
    if (this.#state !== 'wanted') return
    this.#send(this.#position > this.#sentPosition ? `id: ${this.#position}\n\n` : ':\n\n')
    this.#sentPosition = this.#position
  }

  finish(): void {
    if (this.#state === 'ended') return
    // A reader that has stalled would never take the end.
    if (this.readableFlowing === false) this.destroy()
    else this.push(null)
    this.#state = 'ended'
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#state = 'ended'
    done(error)
  }

  #take(page: FeedPage): void {
    this.#position = page.end
    const frames = joinFrames(page, (item) => this.#wants(item))
    if (frames.length > 0) this.#send(frames)
  }

  #wants(item: FeedItem): boolean {
    const { types, actions } = this.#filter
    if (types && !types.includes(item.type)) return false
    return (actions?.includes(item.action ?? '') ?? true) && item.isVisibleTo(this.caller)
  }

  #send(chunk: Buffer | string): void {
    this.#state = 'sent'
    this.push(chunk)
  }
}
