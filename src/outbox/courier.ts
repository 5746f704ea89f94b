import type { FaultLog, Logger } from '../base/log.ts'
import { Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'
import type { Listener } from '../db/listener.ts'
import { Breaker } from './breaker.ts'
import { type Claim, claimMessages } from './claim.ts'
import type { Sender } from './sender.ts'
import { Settler } from './settler.ts'
import { isPassingFailure, judge, type Verdict } from './verdict.ts'

/** Nothing announces the end of a backoff or of a lease. */
const pollMs = 250

export interface CourierOptions {
  database: Database
  listener: Listener
  log: Logger
  faults: FaultLog
  /** How long requests may go on after `stop`. */
  graceMs: number
}

/** One destination's share of this worker. Each has its own room, so a slow one delays no other. */
interface Route {
  busy: number
  breaker: Breaker
}

/** Delivers the outbox: claims, sends outside any transaction, and hands each result to the settler. */
export class Courier {
  readonly #options: CourierOptions
  readonly #loop = new Loop(() => this.#claim())
  readonly #settler: Settler
  readonly #routes = new Map<string, Route>()
  readonly #underWay = new Set<Promise<unknown>>()
  #sender: Promise<Sender> | undefined
  #cutOff = false

  constructor(options: CourierOptions) {
    this.#options = options
    this.#settler = new Settler(options.database, options.faults, () => this.#loop.wake())
    options.listener.on('acta_outbox', () => this.#loop.wake())
  }

  start(): void {
    this.#settler.start()
    this.#loop.start()
  }

  async stop(): Promise<void> {
    await this.#loop.stop()
    const sender = await this.#sender
    const deadline = setTimeout(() => {
      this.#cutOff = true
      void sender?.close()
    }, this.#options.graceMs)
    await Promise.all(this.#underWay)
    clearTimeout(deadline)
    await Promise.all([sender?.close(), this.#settler.stop()])
  }

  async #claim(): Promise<number> {
    if (this.#settler.isBehind) return pollMs
    const now = performance.now()
    const each = (read: (route: Route) => number | undefined): Record<string, number | undefined> =>
      Object.fromEntries([...this.#routes].map(([name, route]) => [name, read(route)]))
    try {
      const busy = each((route) => route.busy)
      const caps = each((route) => route.breaker.cap(now))
      for (const claim of await claimMessages(this.#options.database, busy, caps)) {
        // A worker that never sends loads no HTTP client.
        this.#sender ??= import('./sender.ts').then(({ Sender }) => new Sender())
        const sending = this.#deliver(await this.#sender, claim)
          .catch((error: unknown) => this.#options.faults.report('Could not deliver messages', error))
          .finally(() => this.#underWay.delete(sending))
        this.#underWay.add(sending)
      }
    } catch (error) {
      this.#options.faults.report('Could not claim messages', error)
    }
    return pollMs
  }

  async #deliver(sender: Sender, { target, messages }: Claim): Promise<void> {
    const send = sender.to(target)
    const route = this.#routes.getOrInsertComputed(target.name, () => ({ busy: 0, breaker: new Breaker() }))
    route.busy += messages.length
    const deliveries = messages.map(async (message) => {
      const [tenant_id, id, attempt, earlierAttempts] = message
      const lease = { tenant_id, id, attempt }
      this.#settler.hold(lease)
      const { answer, entry } = await send(message)
      const verdict: Verdict =
        this.#cutOff && !answer.reply
          ? { status: 'pending', delay_ms: 0 }
          : judge(answer, attempt - earlierAttempts, target)
      this.#settler.settle(lease, verdict, entry, answer.reply)
      if (verdict.status === 'dead') {
        this.#options.log.warn({ message_id: id, destination: target.name, ...answer.error }, 'Gave up on a message')
      }
      this.#recordHealth(target.name, route.breaker, isPassingFailure(answer))
      // Waiting for half of the room keeps claims large.
      if (--route.busy <= target.concurrency / 2) this.#loop.wake()
    })
    await Promise.all(deliveries)
  }

  #recordHealth(destination: string, breaker: Breaker, failed: boolean): void {
    const wasOpen = breaker.isOpen
    breaker.record(failed, performance.now())
    if (breaker.isOpen === wasOpen) return
    if (wasOpen) this.#options.log.info({ destination }, 'A destination answers again')
    else this.#options.log.warn({ destination }, 'A destination keeps failing; holding back its messages')
  }
}
