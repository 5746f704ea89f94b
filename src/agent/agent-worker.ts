import { sql } from 'kysely'
import type { FaultLog } from '../base/log.ts'
import { chore, type Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'
import { type Lease, leaseKeeper } from '../db/lease.ts'
import type { Listener } from '../db/listener.ts'
import { leaseExpirer } from '../tasks/lease.ts'
import { type ClaimedTask, claimTasks, findLost, leaseOf } from './claim.ts'
import { HandBack, LeaseLost } from './stops.ts'
import { type RunParts, TaskRun } from './task-run.ts'

const mostTasks = 1000
const mostPerClaim = 100
const pollMs = 1000

/** Takes the tasks of agents that have a model, and runs many at once. A task that waits holds no connection. */
export class AgentWorker {
  readonly #database: Database
  readonly #faults: FaultLog
  readonly #parts: RunParts
  readonly #held = new Set<Lease>()
  readonly #runs = new Map<Lease, { run: TaskRun; ended: Promise<void> }>()
  readonly #claiming: Loop
  readonly #upkeep: Loop[]

  /** Leases are kept through `database`, which should be a pool that the runs do not use. */
  constructor(
    { database, listener, faults }: { database: Database; listener: Listener; faults: FaultLog },
    parts: RunParts,
  ) {
    this.#database = database
    this.#faults = faults
    this.#parts = parts
    this.#claiming = chore(faults, 'Could not claim tasks for models', pollMs, () => this.#claim())
    this.#upkeep = [
      leaseKeeper(database, faults, { table: 'acta.tasks', idColumn: 'task_id', held: this.#held }),
      leaseExpirer(database, faults),
      chore(faults, "Could not check on models' tasks", pollMs, () => this.#watch()),
    ]
    listener.on('acta_tasks', () => this.#claiming.wake())
  }

  start(): void {
    for (const loop of [this.#claiming, ...this.#upkeep]) loop.start()
  }

  /** Hands every task back. `endWaits` ends their waits for executions. */
  async stop(endWaits: () => Promise<void>): Promise<void> {
    await this.#claiming.stop()
    const runs = [...this.#runs.values()]
    for (const { run } of runs) run.abort(new HandBack())
    await Promise.all([endWaits(), ...runs.map(({ ended }) => ended)])
    await Promise.all(this.#upkeep.map((loop) => loop.stop()))
  }

  async #claim(): Promise<boolean> {
    const count = Math.min(mostTasks - this.#runs.size, mostPerClaim)
    if (count === 0) return false
    const tasks = await claimTasks(this.#database, this.#parts.models.providers, count)
    for (const task of tasks) this.#begin(task)
    return tasks.length === count
  }

  #begin(task: ClaimedTask): void {
    const lease = leaseOf(task)
    const run = new TaskRun(task, this.#parts)
    const ended = run
      .work()
      // Its lease runs out, and the next attempt goes on from what is stored.
      .catch((error: unknown) => this.#faults.report("Could not go on with a model's task", error))
      .finally(() => {
        if (this.#runs.size === mostTasks) this.#claiming.wake()
        this.#held.delete(lease)
        this.#runs.delete(lease)
      })
    this.#held.add(lease)
    this.#runs.set(lease, { run, ended })
  }

  /** Wakes parked tasks, and stops the work on those that were cancelled or have gone to another worker. */
  async #watch(): Promise<void> {
    await this.#database.asEngine(sql`select acta.wake_tasks()`)
    const leases = [...this.#held]
    const lost = leases.length > 0 ? await findLost(this.#database, leases) : []
    for (const index of lost) this.#runs.get(leases[index] as Lease)?.run.abort(new LeaseLost())
  }
}
