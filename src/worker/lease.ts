import { hostname } from 'node:os'
import { sql } from 'kysely'
import type { FaultLog } from '../base/log.ts'
import { Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'
import type { Member } from './member.ts'
import type { SqlFailure } from './run-group.ts'

const heartbeatMs = 1000
const expiry = sql`now() + interval '4 seconds'`

/** See `acta.release`. A failure means that the attempt counts. */
export type Verdict = 'refund' | 'isolate' | SqlFailure

/**
 * A worker holds its executions under a lease: a row in `acta.workers` that it renews. Whenever it cannot know what
 * it holds, as when the answer to a claim is lost, it takes a new lease, and the reaper clears up after the old one.
 */
export class Leases {
  readonly #database: Database
  readonly #faults: FaultLog
  readonly #heartbeat = new Loop(() => this.#renew())
  /** How many runs still need each lease, a retired one too. */
  readonly #runs = new Map<number, number>()
  #current: number | undefined
  #renewed = false

  constructor(database: Database, faults: FaultLog) {
    this.#database = database
    this.#faults = faults
  }

  get healthy(): boolean {
    return this.#renewed
  }

  start(): void {
    this.#heartbeat.start()
  }

  /** Ends every lease at once. */
  async stop(): Promise<void> {
    await this.#heartbeat.stop()
    await this.#database
      .asEngine(sql`update acta.workers set expires_at = now() where worker_id = any (${[...this.#runs.keys()]})`)
      .catch((error: unknown) => this.#faults.report('Could not end the lease', error))
  }

  async current(): Promise<number> {
    if (this.#current === undefined) {
      const [{ worker_id }] = (await this.#database.asEngine(sql<{ worker_id: number }>`
        insert into acta.workers (label, expires_at) values (${`${hostname()}:${process.pid}`}, ${expiry})
        returning worker_id`)) as [{ worker_id: number }]
      this.#current = worker_id
      this.#runs.set(worker_id, 0)
      this.#renewed = true
    }
    return this.#current
  }

  retire(workerId: number): void {
    if (this.#current === workerId) this.#current = undefined
  }

  /** Keeps a lease alive while something runs under it. */
  async during<Result>(workerId: number, run: () => Promise<Result>): Promise<Result> {
    this.#runs.set(workerId, (this.#runs.get(workerId) ?? 0) + 1)
    try {
      return await run()
    } finally {
      this.#runs.set(workerId, (this.#runs.get(workerId) ?? 1) - 1)
    }
  }

  /** Gives back members of one lease. Never throws: what it cannot give back is left to the reaper. */
  async release(members: Member[], verdict: Verdict): Promise<void> {
    const workerId = members[0]?.worker_id
    if (workerId === undefined) return
    const [name, state, message] =
      typeof verdict === 'string' ? [verdict, null, null] : ['charge', verdict.state, verdict.message]
    try {
      await this.#database.asEngine(
        sql`select acta.release(${workerId}, ${JSON.stringify(members)}, ${name}, ${state}, ${message})`,
      )
    } catch (error) {
      this.#faults.report('Could not release executions; the reaper will', error)
      this.retire(workerId)
    }
  }

  /** Gives back members of any leases, at no attempt. */
  async refund(members: Member[]): Promise<void> {
    for (const workerId of new Set(members.map(({ worker_id }) => worker_id))) {
      await this.release(
        members.filter(({ worker_id }) => worker_id === workerId),
        'refund',
      )
    }
  }

  async #renew(): Promise<number> {
    const leases = [...this.#runs.keys()]
    const unused = leases.filter((workerId) => workerId !== this.#current && this.#runs.get(workerId) === 0)
    try {
      await this.#database.asEngine(
        sql`update acta.workers set expires_at = case when worker_id = any (${unused}) then now() else ${expiry} end
          where worker_id = any (${leases})`,
        { setup: ['set local synchronous_commit = off'], timeoutMs: heartbeatMs },
      )
      for (const workerId of unused) if (this.#runs.get(workerId) === 0) this.#runs.delete(workerId)
      this.#renewed = true
      return heartbeatMs
    } catch (error) {
      this.#faults.report('Could not renew the lease', error)
      this.#renewed = false
      return heartbeatMs / 4
    }
  }
}
