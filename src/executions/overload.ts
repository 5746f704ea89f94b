import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { FaultLog } from '../base/log.ts'
import type { Database } from '../db/database.ts'
import type { NewExecution } from './prepare.ts'

interface Backlog {
  tenant_id: string
  action: string
  priority: number
  waiting: number
  remaining: number
  oldest_seconds: number
  last_seq: string
}

/** One tenant's calls of one action. */
interface Flow {
  backlogs: Backlog[]
  waiting: number
  /** How many the workers finish, averaged over the last few samples. */
  perSecond: number
  /** How many may wait, while it is behind. */
  room?: number
  admitted: number
}

/** So short a queue does no harm, however slow its action. */
const leastRoom = 1000
const sampleMs = 500
const averageMs = 3000
/** A sample reads the whole queue, so the next waits this many times as long as it took. */
const restFactor = 20
const staleMs = 5000

const flowOf = ({ tenant_id, action }: { tenant_id: string; action: string }): string => `${tenant_id} ${action}`
const sum = (backlogs: Backlog[], field: 'waiting' | 'remaining'): number =>
  backlogs.reduce((total, backlog) => total + backlog[field], 0)

/** Refuses calls that would wait for longer than `seconds`, once workers have fallen behind. It samples only while calls come. */
export class OverloadGuard {
  readonly #database: Database
  readonly #faults: FaultLog
  readonly #seconds: number
  #flows = new Map<string, Flow>()
  #lastSeq = 0
  #sampledAt = 0
  #dueAt = 0

  constructor(database: Database, faults: FaultLog, seconds: number) {
    this.#database = database
    this.#faults = faults
    this.#seconds = seconds
  }

  /** Counts the call as admitted, unless it returns a refusal. */
  judge(row: NewExecution): ActaError | undefined {
    if (this.#seconds === 0 || row.status || row.run_at || row.approval_ms) return undefined
    const now = performance.now()
    if (now >= this.#dueAt) void this.sample()
    const flow = this.#flows.get(flowOf(row))
    if (flow?.room === undefined || now > this.#sampledAt + staleMs) return undefined
    const ahead = flow.backlogs.filter(({ priority }) => priority >= (row.priority ?? 0))
    const excess = sum(ahead, 'waiting') + flow.admitted - flow.room
    if (excess < 0) {
      flow.admitted++
      return undefined
    }
    const retry_after = Math.max(1, Math.min(this.#seconds, Math.ceil((excess + 1) / flow.perSecond)))
    const message = `Workers are over ${this.#seconds} s behind with ${row.action}. Try again in ${retry_after} s.`
    return new ActaError('backlog_full', message, { retry_after })
  }

  /** Never rejects. */
  async sample(): Promise<void> {
    const began = performance.now()
    this.#dueAt = Number.POSITIVE_INFINITY
    try {
      const backlogs = await this.#database.asEngine(sql<Backlog>`select * from acta.backlogs(${this.#lastSeq})`)
      this.#learn(backlogs, began)
    } catch (error) {
      this.#faults.report('Could not measure the backlog', error)
    }
    this.#dueAt = began + Math.min(staleMs / 2, Math.max(sampleMs, restFactor * (performance.now() - began)))
  }

  #learn(backlogs: Backlog[], now: number): void {
    const flows = new Map<string, Flow>()
    for (const backlog of backlogs) {
      const flow = flows.getOrInsert(flowOf(backlog), { backlogs: [], waiting: 0, perSecond: 0, admitted: 0 })
      flow.backlogs.push(backlog)
      flow.waiting += backlog.waiting
      this.#lastSeq = Math.max(this.#lastSeq, Number(backlog.last_seq))
    }
    const elapsedMs = now - this.#sampledAt
    for (const [name, flow] of flows) {
      const before = this.#flows.get(name)
      if (!before) continue
      const perSecond = (Math.max(0, before.waiting - sum(flow.backlogs, 'remaining')) * 1000) / elapsedMs
      const weight = before.perSecond === 0 ? 1 : Math.min(1, elapsedMs / averageMs)
      flow.perSecond = before.perSecond + weight * (perSecond - before.perSecond)
      // A burst that has only just come proves nothing about the workers.
      if (flow.backlogs.some(({ oldest_seconds }) => oldest_seconds > this.#seconds / 2))
        flow.room = Math.max(leastRoom, flow.perSecond * this.#seconds)
    }
    this.#flows = flows
    this.#sampledAt = now
  }
}
