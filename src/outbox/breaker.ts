import { backoffMs } from '../db/lease.ts'

const failuresToOpen = 20
const longestRestMs = 30_000

/** Spares a destination that is down, and its messages' attempts: while open, it lets one through now and then. */
export class Breaker {
  #failures = 0
  #rests = 0
  #restsUntil = 0

  get isOpen(): boolean {
    return this.#failures >= failuresToOpen
  }

  /** The most requests that may be under way, where that is fewer than usual. */
  cap(now: number): number | undefined {
    if (!this.isOpen) return undefined
    return now < this.#restsUntil ? 0 : 1
  }

  record(failed: boolean, now: number): void {
    if (!failed) {
      this.#failures = this.#rests = this.#restsUntil = 0
      return
    }
    this.#failures++
    // Requests that were under way when it opened do not lengthen the rest.
    if (this.isOpen && now >= this.#restsUntil) {
      this.#restsUntil = now + Math.min(backoffMs(++this.#rests, 1000), longestRestMs)
    }
  }
}
