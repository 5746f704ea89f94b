import type { Charge } from '../workloads.ts'
import type { Outcome } from './peer.ts'
import { fail } from './queue-pool.ts'

/** A job's payload. It has a ticket if a request is waiting for it. */
export interface Job extends Charge {
  ticket?: number
}

export interface WaitingRoom {
  execute(charge: Charge): Promise<Outcome>
  /** For the handler to call after its commit. */
  wake(job: Job, outcome: Outcome): void
}

/**
 * Merges concurrent requests into one enqueue, with no timer: the next leaves when the last returns.
 * The worker shares this process, so waking a request costs no NOTIFY and no query.
 */
export function createWaitingRoom(enqueue: (jobs: Job[]) => Promise<unknown>): WaitingRoom {
  const waiters = new Map<number, (outcome: Outcome) => void>()
  const unsent: Job[] = []
  let tickets = 0
  let flushing = false

  async function flush(): Promise<void> {
    while (unsent.length > 0) await enqueue(unsent.splice(0))
    flushing = false
  }

  return {
    execute({ user_id, amount }) {
      const ticket = tickets++
      unsent.push({ user_id, amount, ticket })
      if (!flushing) {
        flushing = true
        // Requests read in this turn of the event loop go together.
        setImmediate(() => flush().catch(fail))
      }
      return new Promise((resolve) => waiters.set(ticket, resolve))
    },
    wake({ ticket }, outcome) {
      if (ticket === undefined) return
      waiters.get(ticket)?.(outcome)
      waiters.delete(ticket)
    },
  }
}
