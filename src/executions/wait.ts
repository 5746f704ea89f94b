import { sql } from 'kysely'
import { parseJson } from '../base/json.ts'
import type { FaultLog } from '../base/log.ts'
import { Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'
import { type Listener, privateChannel } from '../db/listener.ts'
import type { Execution } from './execution.ts'

/** As `acta.finish` sends it. */
export type Outcome = [
  execution_id: string,
  status: Execution['status'],
  attempts: number,
  state_key: string | null,
  started_at: string | null,
  finished_at: string,
  output: unknown,
  error: Execution['error'],
  attempt_errors: Execution['attempt_errors'] | null,
  action_version: number,
]

/** An outcome too large for NOTIFY comes as its id alone. */
type Notice = Outcome | [execution_id: string]

interface Waiter {
  tenantId: string
  /** Whether the outcome will be sent to this process's channel. */
  pushed: boolean
  /** Otherwise a request for approval ends the wait too. */
  awaitsApproval: boolean
  end(outcome?: Outcome): void
}

const pollMs = 1000
const pollWithoutListenerMs = 25

/** Requests that wait for an execution to finish. They hold no connection. */
export class Waiters {
  /** Executions submitted with this as `reply_to` have their outcome sent here, which saves reading it. */
  readonly channel: string = privateChannel()
  readonly #database: Database
  readonly #listener: Listener
  readonly #faults: FaultLog
  readonly #waiting = new Map<string, Waiter[]>()
  readonly #polling = new Loop(() => this.#poll())
  /** Outcomes that overtook the answer to their own submit, from this second and the last. */
  #early = [new Map<string, Notice>(), new Map<string, Notice>()] as const
  #unpushed = 0
  #fullPollAt = 0
  closed: boolean = false

  constructor(database: Database, listener: Listener, faults: FaultLog) {
    this.#database = database
    this.#listener = listener
    this.#faults = faults
    listener.on(this.channel, (payload) => this.#receive(parseJson(payload) as Notice))
    listener.on('action_finished', () => {
      if (this.#unpushed > 0) this.#polling.wake()
    })
  }

  get count(): number {
    let count = 0
    for (const waiters of this.#waiting.values()) count += waiters.length
    return count
  }

  start(): void {
    this.#polling.start()
  }

  /** Ends every wait, now and from now on. */
  async stop(): Promise<void> {
    this.closed = true
    for (const executionId of this.#waiting.keys()) this.#end(executionId)
    await this.#polling.stop()
  }

  /** Resolves when the execution is final or the time is up. Without an outcome, the caller reads the execution. */
  wait(
    tenantId: string,
    { execution_id: executionId, status }: Execution,
    ms: number,
    pushed: boolean,
  ): Promise<Outcome | undefined> | Outcome | undefined {
    const early = pushed ? (this.#early[0].get(executionId) ?? this.#early[1].get(executionId)) : undefined
    if (early || this.closed) return early && outcomeOf(early)
    return new Promise((resolve) => {
      const waiters = this.#waiting.get(executionId) ?? []
      const timer = setTimeout(() => this.#end(executionId, undefined, (other) => other === waiter), ms)
      const end = (outcome?: Outcome): void => {
        clearTimeout(timer)
        if (!pushed) this.#unpushed--
        resolve(outcome)
      }
      const waiter: Waiter = { tenantId, pushed, awaitsApproval: status === 'awaiting_approval', end }
      waiters.push(waiter)
      this.#waiting.set(executionId, waiters)
      if (pushed) return
      // It may have finished since the caller read it.
      this.#unpushed++
      this.#polling.wake()
    })
  }

  #receive(notice: Notice): void {
    const outcome = outcomeOf(notice)
    // An id alone may mean a request for approval, which is no news to those who poll for a final status.
    if (!this.#end(notice[0], outcome, ({ pushed }) => pushed || outcome !== undefined))
      this.#early[0].set(notice[0], notice)
  }

  /** Returns whether it ended a waiter that expects a notice. */
  #end(executionId: string, outcome?: Outcome, chosen: (waiter: Waiter) => boolean = () => true): boolean {
    const staying: Waiter[] = []
    let expected = false
    for (const waiter of this.#waiting.get(executionId) ?? []) {
      if (chosen(waiter)) {
        waiter.end(outcome)
        expected ||= waiter.pushed
      } else staying.push(waiter)
    }
    if (staying.length > 0) this.#waiting.set(executionId, staying)
    else this.#waiting.delete(executionId)
    return expected
  }

  /** Asks after the executions that no notification will name, and now and then after all, in case one was lost. */
  async #poll(): Promise<number> {
    const began = performance.now()
    const due = began >= this.#fullPollAt
    if (due) {
      this.#fullPollAt = began + pollMs
      this.#early = [new Map(), this.#early[0]]
    }
    const all = due || !this.#listener.healthy
    const wanted = [...this.#waiting]
      .filter(([, waiters]) => all || waiters.some(({ pushed }) => !pushed))
      .map(([execution_id, [waiter]]) => ({ execution_id, tenant_id: waiter?.tenantId }))
    if (wanted.length > 0) {
      try {
        for (const { execution_id, final } of await this.#findNews(wanted)) {
          this.#end(execution_id, undefined, ({ awaitsApproval }) => final || !awaitsApproval)
        }
      } catch (error) {
        this.#faults.report('Could not check on the executions that requests wait for', error)
      }
      // Resting as long as the poll took keeps thousands of waiters from taking over a connection.
      await new Promise((resolve) => setTimeout(resolve, Math.min(performance.now() - began, pollMs)))
    }
    return this.#listener.healthy ? this.#fullPollAt - performance.now() : pollWithoutListenerMs
  }

  #findNews(wanted: object[]): Promise<{ execution_id: string; final: boolean }[]> {
    return this.#database.asEngine(sql<{ execution_id: string; final: boolean }>`
      select wanted.execution_id, status <> 'awaiting_approval' as final
      from json_to_recordset(${JSON.stringify(wanted)}) as wanted (tenant_id text, execution_id uuid), lateral (
        select status from acta.action_executions
        where tenant_id = wanted.tenant_id and execution_id = wanted.execution_id offset 0) found
      where status not in ('pending', 'running')`)
  }
}

function outcomeOf(notice: Notice): Outcome | undefined {
  return notice.length > 1 ? (notice as Outcome) : undefined
}
