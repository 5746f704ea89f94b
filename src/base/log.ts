import { type Logger, pino } from 'pino'

export type { Logger }

export function createLogger(name: string, level: string): Logger {
  return pino({ name, level })
}

const quietMs = 10_000

/** PostgreSQL quotes the value in a data exception, and a trigger or an action can raise any text. */
const quotingStates = /^(22|P0|AC)[\dA-Z]{3}$/

/** Logs each kind of fault at most once in ten seconds, so that an outage cannot flood the log. */
export class FaultLog {
  readonly #log: Logger
  readonly #kinds = new Map<string, { loggedAt: number; repeats: number }>()

  constructor(log: Logger) {
    this.#log = log
  }

  /** `kind` is a fixed text. Only the error's message and code are logged, since its detail can quote users' data. */
  report(kind: string, error: unknown): void {
    const now = performance.now()
    const last = this.#kinds.get(kind)
    if (last && now - last.loggedAt < quietMs) {
      last.repeats++
      return
    }
    this.#kinds.set(kind, { loggedAt: now, repeats: 0 })
    const { message, code, stack } = error as Error & { code?: unknown }
    const isBug = error instanceof TypeError || error instanceof RangeError
    const quotes = error instanceof SyntaxError || quotingStates.test(String(code))
    const cause = quotes ? 'The message is left out, since it can quote data.' : message
    this.#log.warn({ cause, code, repeats: last?.repeats, stack: isBug ? stack : undefined }, kind)
  }
}
