import { setTimeout as sleep } from 'node:timers/promises'
import { ConnectionFault, isConflict, sqlState } from '../db/faults.ts'
import type { Verdict } from './lease.ts'
import type { LoneMember } from './member.ts'
import { runGroup, type Turn } from './run-group.ts'
import type { RunnerContext } from './runner-context.ts'

/** Conflicts cost no attempt until there are this many in a row. */
const mostConflicts = 12
/** From here on it holds off the groups too, or a slow action on a busy row would never win. */
const conflictsBeforeExcludingGroups = 6

/** Runs slow, blocked and suspect executions, each as a group of one on its own connection. */
export class LoneRunner {
  readonly #context: RunnerContext
  readonly #runs = new Map<LoneMember, Promise<void>>()
  #interrupted = false

  constructor(context: RunnerContext) {
    this.#context = context
  }

  get running(): number {
    return this.#runs.size
  }

  /** How many slots each action holds. */
  busy(): Record<string, number> {
    const counts = new Map<string, number>()
    for (const { action } of this.#runs.keys()) counts.set(action, (counts.get(action) ?? 0) + 1)
    return Object.fromEntries(counts)
  }

  /** Never rejects. */
  async run(member: LoneMember): Promise<void> {
    const { leases } = this.#context
    const run = leases.during(member.worker_id, async () => {
      const verdict = await this.#attempt(member)
      if (verdict) await leases.release([member], this.#interrupted ? 'refund' : verdict)
    })
    this.#runs.set(member, run)
    await run
    this.#runs.delete(member)
  }

  /** Lets running executions go on for `graceMs`, then stops them and gives them back at no attempt. */
  async stop(graceMs: number): Promise<void> {
    const ended = Promise.all(this.#runs.values())
    await Promise.race([ended, sleep(graceMs, undefined, { ref: false })])
    this.#interrupted = true
    await Promise.all([...this.#runs.keys()].map((member) => this.#context.leases.release([member], 'refund')))
    await ended
  }

  /** Returns how to release the member, unless it finished. */
  async #attempt(member: LoneMember): Promise<Verdict | undefined> {
    const { database, slow, onFinished } = this.#context
    const limits = { timeoutMs: member.timeoutMs, budgetMs: 0, lockTimeoutMs: 0 }
    let turn: Turn = 'none'
    for (let conflicts = 0; !this.#interrupted;) {
      try {
        const { finished, failure, longest } = await runGroup(database, [member], limits, turn)
        if (finished === 0) return failure ?? 'refund'
        slow.ranAlone(member.action, longest.ms)
        onFinished(finished)
        return undefined
      } catch (error) {
        if (turn !== 'none' && sqlState(error) === '55P03') turn = 'none'
        else if (!isConflict(error) || ++conflicts === mostConflicts) return this.#judge(member, error)
        else turn = conflicts < conflictsBeforeExcludingGroups ? 'lone' : 'exclusive'
      }
    }
    return 'refund'
  }

  #judge({ timeoutMs }: LoneMember, error: unknown): Verdict {
    const { message } = error as Error
    if (error instanceof ConnectionFault) {
      // A cancel or a shutdown ends the backend on purpose.
      if (sqlState(error.cause) !== '57P01') this.#context.faults.report('An execution lost its connection', error)
      this.#context.onConnectionFault()
      return error.sent ? { state: '08006', message: `The database connection was lost: ${message}` } : 'refund'
    }
    const state = sqlState(error) ?? 'XX000'
    return { state, message: state === '57014' ? `The action was stopped; its timeout is ${timeoutMs} ms.` : message }
  }
}
