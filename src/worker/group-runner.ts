import type pg from 'pg'
import { ConnectionFault, isConflict, sqlState } from '../db/faults.ts'
import { groupLimits } from './group-limits.ts'
import type { Member } from './member.ts'
import type { News } from './news.ts'
import { type GroupResult, type Limits, runGroup, runUnclaimed, type Turn } from './run-group.ts'
import type { RunnerContext } from './runner-context.ts'

/** While rows are locked, many members may be blocked, and each wait delays all other work. */
const impatient: Limits = { ...groupLimits, lockTimeoutMs: 1 }
const impatientMs = 1000
/** More than this would wait too long behind slow members, and no other tenant's work is claimed meanwhile. */
const mostWaitingBehindSlow = 64
const takeTurnsMs = 3000
const skipTurnsMs = 5000
const claimFirstMs = 3000
const mostFailuresAlone = 3

/** Runs claimed executions in groups, one group at a time, in the order claimed. */
export class GroupRunner {
  readonly #context: RunnerContext
  readonly #mostMembers: number
  #waiting: Member[] = []
  /** Shrinks while groups end early, because each member that is put back is wasted work. */
  #size: number
  #failures = 0
  #takeTurnsUntil = 0
  #skipTurnsUntil = 0
  #impatientUntil = 0
  #claimFirstUntil = 0

  constructor(context: RunnerContext, mostMembers: number) {
    this.#context = context
    this.#mostMembers = mostMembers
    this.#size = mostMembers
  }

  get waiting(): number {
    return this.#waiting.length
  }

  /** How many to claim next. */
  get room(): number {
    return this.#waiting.length > 0 ? 0 : Math.min(this.#mostMembers, Math.max(this.#size, 16))
  }

  add(members: Member[]): void {
    this.#waiting.push(...members)
  }

  /** Gives back all but the first `keep`. */
  async releaseWaiting(keep = 0): Promise<void> {
    await this.#context.leases.refund(this.#waiting.splice(keep))
  }

  /** Runs one group, and tells of any work that this may have made ready. Never throws. */
  async runNext(): Promise<News | null> {
    const { database, leases, slow } = this.#context
    const taken = this.#take(this.#size)
    const members = taken.filter(({ action }) => !slow.has(action))
    if (members.length < taken.length) {
      await leases.release(
        taken.filter((member) => !members.includes(member)),
        'refund',
      )
    }
    const [first] = members
    if (!first) return ''
    return leases.during(first.worker_id, async () => {
      try {
        return await this.#settle(await runGroup(database, members, this.#limits(), this.#turn()))
      } catch (error) {
        await this.#recover(members, error)
        return ''
      }
    })
  }

  get mayRunUnclaimed(): boolean {
    return performance.now() >= this.#claimFirstUntil && this.#turn() === 'shared'
  }

  /**
   * Claims and runs a group in one transaction, and answers as `runNext` does. If that fails, nothing shows who its
   * members were, so none can be singled out, and for a while work is claimed first.
   */
  async runUnclaimed(checkLanes: boolean): Promise<News | null> {
    const { database, leases, slow, faults, onConnectionFault } = this.#context
    let workerId: number | undefined
    try {
      workerId = await leases.current()
      const wanted = { workerId, most: this.#size, slow: slow.list(), checkLanes }
      return await leases.during(workerId, async () =>
        this.#settle(await runUnclaimed(database, wanted, this.#limits(), 'shared')),
      )
    } catch (error) {
      this.#claimFirstUntil = performance.now() + claimFirstMs
      if (error instanceof ConnectionFault) {
        faults.report('A group lost its connection', error)
        onConnectionFault()
        // The reaper then ends the run, or frees what it put back.
        if (workerId !== undefined) leases.retire(workerId)
      }
      return ''
    }
  }

  #limits(): Limits {
    return performance.now() < this.#impatientUntil ? impatient : groupLimits
  }

  /** The next members, all of one lease. */
  #take(most: number): Member[] {
    const workerId = this.#waiting[0]?.worker_id
    const end = this.#waiting.findIndex(({ worker_id }, index) => index >= most || worker_id !== workerId)
    return this.#waiting.splice(0, end < 0 ? most : end)
  }

  #turn(): Turn {
    const now = performance.now()
    if (now < this.#skipTurnsUntil) return 'none'
    return now < this.#takeTurnsUntil ? 'exclusive' : 'shared'
  }

  /** Aims below the time budget, so that a group seldom has to put members back. */
  #nextSize({ finished, leftover, failure, elapsedMs }: GroupResult): number {
    if (failure) return 2 * (finished + 1)
    // A quick group says little about a larger one, since much of its time is fixed cost.
    if (leftover.length === 0 && elapsedMs < groupLimits.budgetMs / 3) return 2 * this.#size
    return Math.max(1, Math.floor((0.8 * groupLimits.budgetMs * finished) / elapsedMs))
  }

  async #settle(result: GroupResult): Promise<News | null> {
    const { finished, leftover, failure, unaccounted, longest, news } = result
    const { leases, slow, onFinished } = this.#context
    onFinished(finished)
    if (longest.action) slow.ranInGroup(longest.action, longest.ms)
    this.#failures = 0
    this.#size = Math.min(this.#mostMembers, this.#nextSize(result))

    // A member that failed after others leads the next group, where it is judged. A blocked one need not try again.
    const blocked = failure?.state === '55P03'
    const setback = failure && (blocked || finished === 0) ? leftover.splice(0, 1) : []
    this.#waiting.unshift(...leftover)
    if (blocked) this.#impatientUntil = performance.now() + impatientMs
    const isSlow = leftover.length > 0 && (blocked || !failure) && this.#size < mostWaitingBehindSlow
    if (isSlow) await this.releaseWaiting(mostWaitingBehindSlow)
    if (failure) await leases.release(setback, blocked ? 'isolate' : failure)
    await leases.release(unaccounted, 'refund')
    return failure ? '' : news
  }

  /** The group as a whole failed, so no member is charged an attempt. */
  async #recover(members: Member[], error: unknown): Promise<void> {
    const { leases, slow, faults, onConnectionFault } = this.#context
    if (error instanceof ConnectionFault) {
      faults.report('A group lost its connection', error)
      onConnectionFault()
      return leases.release(members, error.sent ? 'isolate' : 'refund')
    }

    const culprit = sqlState(error) === '57014' ? runningAction(members, error as pg.DatabaseError) : undefined
    if (culprit) {
      slow.stoppedGroup(culprit)
      this.#waiting.unshift(...members.filter(({ action }) => action !== culprit))
      // Of several, any may be quick, so each gets a trial.
      const suspects = members.filter(({ action }) => action === culprit)
      return leases.release(suspects, suspects.length === 1 ? 'isolate' : 'refund')
    }

    if (isConflict(error)) this.#takeTurnsUntil = performance.now() + takeTurnsMs
    else if (sqlState(error) === '55P03') this.#skipTurnsUntil = performance.now() + skipTurnsMs
    else faults.report('A group failed', error)

    // If taking turns does not help, halving the group closes in on the member at fault.
    this.#failures++
    if (members.length === 1 && this.#failures >= mostFailuresAlone) {
      this.#failures = 0
      return leases.release(members, 'isolate')
    }
    if (this.#failures > 1) this.#size = Math.ceil(members.length / 2)
    this.#waiting.unshift(...members)
  }
}

/** A compiled action's function is named `a<action_id>_…`, and an error's context lists the calls in progress. */
function runningAction(members: Member[], { where = '' }: pg.DatabaseError): string | undefined {
  const actionId = Number(/acta_actions\."?a(\d+)_/.exec(where)?.[1])
  return members.find(({ action_id }) => action_id === actionId)?.action
}
