import { sql } from 'kysely'
import type { FaultLog } from '../base/log.ts'
import { Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'
import type { Listener } from '../db/listener.ts'
import { nextTick, type Timing } from './next-tick.ts'
import type { ScheduleError } from './schedule.ts'

interface DueSchedule extends Timing {
  tenant_id: string
  schedule_id: string
  next_run_at: string
}

interface Outlook {
  now: Date
  due: DueSchedule[] | null
  next_in_ms: number | null
}

/** Each takes a savepoint, and more than 64 would overflow PostgreSQL's subtransaction cache. */
const batchSize = 50
const pollMs = 5000
const pollWithoutListenerMs = 100
const afterFaultMs = 500
/** Time for the worker that holds the due schedules to commit. */
const afterLosingMs = 20
const unreadableRetryMs = 60_000

/** Sleeps until the next tick of any schedule, and queues its run. Every worker has one; `acta.fire_schedules` picks the winner. */
export class Scheduler {
  readonly #database: Database
  readonly #listener: Listener
  readonly #loop: Loop

  constructor(database: Database, listener: Listener, faults: FaultLog) {
    this.#database = database
    this.#listener = listener
    this.#loop = new Loop(() =>
      this.#fireDue().catch((error: unknown) => {
        faults.report('Could not fire the schedules', error)
        return afterFaultMs
      }),
    )
    listener.on('acta_schedules', () => this.#loop.wake())
  }

  start(): void {
    this.#loop.start()
  }

  stop(): Promise<void> {
    return this.#loop.stop()
  }

  async #fireDue(): Promise<number> {
    const { now, due, next_in_ms } = await this.#lookAhead()
    if (!due) {
      const restMs = this.#listener.healthy ? pollMs : pollWithoutListenerMs
      return Math.min(restMs, Math.ceil(next_in_ms ?? restMs))
    }
    const ticks = JSON.stringify(due.map((schedule) => ({ ...schedule, ...advance(schedule, now) })))
    const [fired] = await this.#database.asEngine(sql<{ moved: number }>`select acta.fire_schedules(${ticks}) as moved`)
    return fired?.moved ? 0 : afterLosingMs
  }

  async #lookAhead(): Promise<Outlook> {
    const [outlook] = await this.#database.asEngine(sql<Outlook>`
      select now(),
        (select json_agg(due) from (
          select tenant_id, schedule_id, cron, timezone, next_run_at from acta.schedules
          where next_run_at <= now() order by next_run_at limit ${batchSize}) due) as due,
        (select date_part('epoch', min(next_run_at) - clock_timestamp()) * 1000 from acta.schedules) as next_in_ms`)
    return outlook as Outlook
  }
}

/** Counting from now, and not from the due tick, is what gives all missed ticks one run. */
function advance(timing: Timing, now: Date): { following: Date; error?: ScheduleError } {
  try {
    return { following: nextTick(timing, now) }
  } catch (error) {
    // The API accepted it, so this worker's time zone data may be older. Another worker, or an upgrade, can mend that.
    const { message } = error as Error
    return { following: new Date(now.getTime() + unreadableRetryMs), error: { code: 'unreadable', message } }
  }
}
