import { createHash } from 'node:crypto'
import { Loop } from '../base/loop.ts'
import type { Listener } from '../db/listener.ts'

const pollMs = { listening: 5000, deaf: 500 }

/** Long polls on tasks. They hold no connection, and look again when `acta.announce_task` names their subject. */
export class TaskWatch {
  readonly #listener: Listener
  readonly #polls = new Map<string, Set<Loop>>()
  #stopped = false

  constructor(listener: Listener) {
    this.#listener = listener
    listener.on('acta_tasks', (key) => {
      for (const poll of this.#polls.get(key) ?? []) poll.wake()
    })
  }

  /** Gives the first value of `look` that `isEnough`, or the last when time is up. */
  until<Value>(
    tenantId: string,
    subject: `${'task' | 'agent'} ${string}`,
    seconds: number,
    look: () => Promise<Value>,
    isEnough: (value: Value) => boolean,
  ): Promise<Value> {
    if (seconds === 0) return look()
    const key = createHash('sha256').update(`${tenantId} ${subject}`).digest('hex')
    const deadline = performance.now() + seconds * 1000
    const polls = this.#polls.getOrInsertComputed(key, () => new Set())
    return new Promise((resolve, reject) => {
      const poll: Loop = new Loop(async () => {
        try {
          const value = await look()
          const leftMs = deadline - performance.now()
          if (!isEnough(value) && leftMs > 0 && !this.#stopped) {
            return Math.min(leftMs, this.#listener.healthy ? pollMs.listening : pollMs.deaf)
          }
          resolve(value)
        } catch (error) {
          reject(error)
        }
        polls.delete(poll)
        if (polls.size === 0) this.#polls.delete(key)
        void poll.stop()
        return 0
      })
      polls.add(poll)
      poll.start()
    })
  }

  /** Ends every wait early. */
  stop(): void {
    this.#stopped = true
    for (const polls of this.#polls.values()) for (const poll of polls) poll.wake()
  }
}
