import type { FaultLog } from './log.ts'

/**
 * Runs `step` again and again, never twice at once. `step` must not throw, and returns how many milliseconds to rest.
 * `wake` ends the rest, and one that comes during a step cancels the next rest.
 */
export class Loop {
  readonly #step: () => Promise<number>
  #running: Promise<void> | undefined
  #stopped = false
  #woken = false
  #endRest: (() => void) | undefined

  constructor(step: () => Promise<number>) {
    this.#step = step
  }

  start(): void {
    this.#running = this.#run()
  }

  wake(): void {
    this.#woken = true
    this.#endRest?.()
  }

  /** Resolves when the step in progress has ended. */
  async stop(): Promise<void> {
    this.#stopped = true
    this.wake()
    await this.#running
  }

  async #run(): Promise<void> {
    while (!this.#stopped) {
      this.#woken = false
      const restMs = await this.#step()
      if (this.#woken || restMs <= 0) continue
      let timer: NodeJS.Timeout | undefined
      await new Promise<void>((resolve) => {
        this.#endRest = resolve
        timer = setTimeout(resolve, restMs)
      })
      clearTimeout(timer)
    }
  }
}

/** A loop whose `step` returns true while more is left. Otherwise it rests, also after a fault, which it logs as `failure`. */
export function chore(
  faults: FaultLog,
  failure: string,
  restMs: number,
  step: () => Promise<boolean | undefined> | Promise<void>,
): Loop {
  return new Loop(async () => {
    try {
      if (await step()) return 0
    } catch (error) {
      faults.report(failure, error)
    }
    return restMs
  })
}
