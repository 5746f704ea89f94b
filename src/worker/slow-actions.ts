import { groupLimits } from './group-limits.ts'

/** A member that takes longer than this holds up its group. */
const slowMs = 10
const leastProof = 3
const proofAfterSlowRun = 10
const mostProof = 1000
/** Stopping a group wastes all of its work, so the proof grows fast. */
const proofGrowth = 8
const forgiveAfterMs = 60_000
/** On a busy machine any action is slow now and then, and taking it out of groups makes the machine busier still. */
const trustMs = 30_000
/** After this many slow runs in a row, a trial would only waste time. */
const alwaysSlowRuns = 8

interface Standing {
  /** The quick runs that it has yet to make before it may join groups again. */
  owed: number
  slowRuns: number
  /** What it owes after overrunning a group's timeout. Grows each time that it stops a group. */
  proof: number
  overranAt: number
  /** Until then, only stopping a group counts against it. */
  trustedUntil: number
}

const clean: Standing = { owed: 0, slowRuns: 0, proof: leastProof, overranAt: -Infinity, trustedUntil: 0 }

/** Learns which actions must stay out of groups. */
export class SlowActions {
  readonly #standings = new Map<string, Standing>()
  #suspect: string | null = null

  has(action: string): boolean {
    return (this.#standings.get(action) ?? clean).owed > 0
  }

  /** Whether it is out of groups, but its next execution may well be quick. */
  isOnTrial(action: string): boolean {
    const { owed, slowRuns } = this.#standings.get(action) ?? clean
    return owed > 0 && slowRuns < alwaysSlowRuns
  }

  list(): string[] {
    return [...this.#standings.keys()].filter((action) => this.has(action))
  }

  stoppedGroup(action: string): void {
    const standing = this.#standingOf(action)
    const now = performance.now()
    const isRepeat = now - standing.overranAt < forgiveAfterMs
    standing.proof = isRepeat ? Math.min(standing.proof * proofGrowth, mostProof) : leastProof
    standing.owed = standing.proof
    standing.overranAt = now
  }

  /** Takes a group's longest member. One slow run decides nothing. */
  ranInGroup(action: string, ms: number): void {
    if (ms <= slowMs) {
      if (action === this.#suspect) this.#suspect = null
    } else if (action === this.#suspect) {
      const standing = this.#standingOf(action)
      if (performance.now() >= standing.trustedUntil) standing.owed = Math.max(standing.owed, leastProof)
    } else this.#suspect = action
  }

  ranAlone(action: string, ms: number): void {
    const standing = this.#standings.get(action)
    if (!standing?.owed) return
    const now = performance.now()
    if (ms <= slowMs) {
      standing.slowRuns = 0
      if (--standing.owed === 0) standing.trustedUntil = now + trustMs
      return
    }
    standing.slowRuns++
    standing.owed = Math.max(standing.owed, proofAfterSlowRun)
    if (ms < groupLimits.timeoutMs) return
    standing.owed = Math.max(standing.owed, standing.proof)
    standing.overranAt = now
  }

  #standingOf(action: string): Standing {
    return this.#standings.getOrInsertComputed(action, () => ({ ...clean }))
  }
}
