import { ConnectionFault, isConflict, sqlState } from '../db/faults.ts'
import { groupLimits } from './group-limits.ts'
import type { Verdict } from './lease.ts'
import type { Member } from './member.ts'
import { runGroup } from './run-group.ts'
import type { RunnerContext } from './runner-context.ts'

export const trialConnections = 4
const mostWaiting = 64
const mostConflicts = 3
const recentMs = 3000

/**
 * Runs the executions of actions that are slow only sometimes, each alone but under a group's time limit. One that overruns
 * it goes to wait for a slot, so quick ones wait neither in a group with it nor for the slots that such runs fill.
 */
export class TrialRunner {
  readonly #context: RunnerContext
  readonly #wantClaim: () => void
  readonly #runs = new Set<Promise<void>>()
  #waiting: Member[] = []
  #recentUntil = 0

  constructor(context: RunnerContext, wantClaim: () => void) {
    this.#context = context
    this.#wantClaim = wantClaim
  }

  get isFull(): boolean {
    return this.#waiting.length >= mostWaiting
  }

  get ranRecently(): boolean {
    return performance.now() < this.#recentUntil
  }

  /** Takes those that are on trial, and returns the others. */
  takeFrom(members: Member[]): Member[] {
    const others: Member[] = []
    for (const member of members) (this.#context.slow.isOnTrial(member.action) ? this.#waiting : others).push(member)
    this.#startRuns()
    return others
  }

  async stop(): Promise<void> {
    await Promise.all([this.#context.leases.refund(this.#waiting.splice(0)), ...this.#runs])
  }

  #startRuns(): void {
    while (this.#runs.size < trialConnections && this.#waiting.length > 0) {
      const run: Promise<void> = this.#runNext().then(() => {
        this.#runs.delete(run)
        this.#startRuns()
      })
      this.#runs.add(run)
    }
  }

  async #runNext(): Promise<void> {
    const { leases, slow } = this.#context
    const member = this.#waiting.shift() as Member
    if (!slow.isOnTrial(member.action)) {
      const judged = this.#waiting.filter(({ action }) => action === member.action)
      this.#waiting = this.#waiting.filter(({ action }) => action !== member.action)
      return leases.refund([member, ...judged])
    }
    if (this.#waiting.length === mostWaiting - 1) this.#wantClaim()
    this.#recentUntil = performance.now() + recentMs
    await leases.during(member.worker_id, async () => {
      const verdict = await this.#attempt(member)
      if (verdict) await leases.release([member], verdict)
    })
  }

  /** Returns how to release the member, unless it finished. */
  async #attempt(member: Member): Promise<Verdict | undefined> {
    const { database, slow, faults, onFinished, onConnectionFault } = this.#context
    for (let conflicts = 0; ;) {
      try {
        const { finished, failure, longest, news } = await runGroup(database, [member], groupLimits, 'none')
        if (finished === 0) return failure?.state === '55P03' ? 'isolate' : (failure ?? 'refund')
        slow.ranAlone(member.action, longest.ms)
        onFinished(finished)
        if (news !== null) this.#wantClaim()
        return undefined
      } catch (error) {
        if (isConflict(error) && ++conflicts < mostConflicts) continue
        if (sqlState(error) === '57014') slow.ranAlone(member.action, groupLimits.timeoutMs)
        if (!(error instanceof ConnectionFault)) return 'isolate'
        faults.report('An execution lost its connection', error)
        onConnectionFault()
        return error.sent ? 'isolate' : 'refund'
      }
    }
  }
}
