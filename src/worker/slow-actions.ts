/** An execution that takes longer than this holds up its group noticeably. */
const slowMs = 10
const forgiveAfterMs = 60_000
const leastProof = 3
const mostProof = 1000

interface Offence {
  /** How many quick runs in a row clear the action. Doubles each time that it turns slow again. */
  proof: number
  quickRuns: number
  at: number
}

/** Learns which actions should run alone. A busy machine makes any action slow once, so one overrun decides nothing. */
export class SlowActions {
  readonly #offences = new Map<string, Offence>()
  #suspect: string | null = null

  has(action: string): boolean {
    const offence = this.#offences.get(action)
    return offence !== undefined && offence.quickRuns < offence.proof
  }

  list(): string[] {
    return [...this.#offences.keys()].filter((action) => this.has(action))
  }

  add(action: string): void {
    if (this.has(action)) return
    const at = performance.now()
    const last = this.#offences.get(action)
    const proof = last && at - last.at < forgiveAfterMs ? Math.min(last.proof * 2, mostProof) : leastProof
    this.#offences.set(action, { proof, quickRuns: 0, at })
  }

  /** Takes a group's longest member. */
  ranInGroup(action: string, ms: number): void {
    if (ms <= slowMs) {
      if (action === this.#suspect) this.#suspect = null
    } else if (action === this.#suspect) this.add(action)
    else this.#suspect = action
  }

  ranAlone(action: string, ms: number): void {
    const offence = this.#offences.get(action)
    if (offence && this.has(action)) offence.quickRuns = ms > slowMs ? 0 : offence.quickRuns + 1
  }
}
