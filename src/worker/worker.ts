import { sql } from 'kysely'
import type { FaultLog, Logger } from '../base/log.ts'
import { Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'
import type { Listener } from '../db/listener.ts'
import { Admitter } from '../executions/admit.ts'
import { type Claim, Claimer } from './claim.ts'
import { GroupRunner } from './group-runner.ts'
import { Leases } from './lease.ts'
import { LoneRunner } from './lone-runner.ts'
import type { News } from './news.ts'
import type { RunnerContext } from './runner-context.ts'
import { SlowActions } from './slow-actions.ts'
import { TrialRunner, trialConnections } from './trial-runner.ts'
import { Upkeep } from './upkeep.ts'

export interface WorkerOptions {
  database: Database
  listener: Listener
  log: Logger
  faults: FaultLog
  groupSize: number
  slots: number
}

/** One each for the group, the claim, the heartbeat, the reaper and the input check, one for what is rare, and the trials'. */
export const connectionsBesideSlots: number = 6 + trialConnections

const pollMs = 500
const pollWithoutListenerMs = 50

/** Claims work as there is room for it, and hands it to the group, trial or lone runner. */
export class Worker {
  readonly #options: WorkerOptions
  readonly #leases: Leases
  readonly #claimer: Claimer
  readonly #upkeep: Upkeep
  readonly #slow = new SlowActions()
  readonly #groups: GroupRunner
  readonly #lone: LoneRunner
  readonly #trials: TrialRunner
  readonly #claiming = new Loop(() => this.#claim())
  readonly #grouping = new Loop(() => this.#runGroup())
  readonly #admitter: Admitter
  readonly #admitting = new Loop(() => this.#admit())
  #groupRunning = false
  /** The last claim left work behind. */
  #backlog = false
  #claimAfterGroup = false
  /** Of work that may run without a claim, since the last group that looked. */
  #news: Exclude<News, ''> | undefined

  constructor(options: WorkerOptions) {
    const { database, listener, log, faults, groupSize } = options
    this.#options = options
    this.#leases = new Leases(database, faults)
    this.#admitter = new Admitter(database)
    this.#claimer = new Claimer(database)
    this.#upkeep = new Upkeep(database, log, faults)
    const context: RunnerContext = {
      database,
      faults,
      leases: this.#leases,
      slow: this.#slow,
      onFinished: (count) => this.#upkeep.countFinished(count),
      onConnectionFault: () => this.#claimer.beCautious(),
    }
    this.#groups = new GroupRunner(context, groupSize)
    this.#lone = new LoneRunner(context)
    this.#trials = new TrialRunner(context, () => this.#claiming.wake())
    listener.on('action_queue', (news) => this.#onNewWork(news))
  }

  get healthy(): boolean {
    return this.#leases.healthy
  }

  async start(): Promise<void> {
    await this.#leases.current()
    for (const part of [this.#leases, this.#upkeep, this.#grouping, this.#admitting, this.#claiming]) part.start()
  }

  /** Leaves nothing `running`: what does not finish within `graceMs` is pending again. */
  async stop(graceMs: number): Promise<void> {
    await Promise.all([this.#claiming.stop(), this.#admitting.stop()])
    await this.#grouping.stop()
    await this.#groups.releaseWaiting()
    await this.#trials.stop()
    await this.#lone.stop(graceMs)
    await this.#upkeep.stop()
    await this.#leases.stop()
    await this.#upkeep.reap()
  }

  /** Work that arrives during a group is claimed after it, all at once: many small claims cost more than they save. */
  #onNewWork(news: string): void {
    // Only a claim can bring work to its trial.
    if ((news === 'ready' || news === 'lanes') && !this.#trials.ranRecently) {
      if (this.#news !== 'lanes') this.#news = news
      this.#grouping.wake()
    } else if (this.#groupRunning) this.#claimAfterGroup = true
    else this.#claiming.wake()
  }

  async #claim(): Promise<number> {
    const restMs = this.#options.listener.healthy ? pollMs : pollWithoutListenerMs
    const { room } = this.#groups
    if (room === 0) this.#claimAfterGroup = true
    const claim = await this.#claimUnderLease(room)
    if (!claim) return pollMs

    if (claim.toCheck) this.#admitting.wake()
    for (const member of claim.lone) void this.#lone.run(member).then(() => this.#claiming.wake())
    this.#backlog = claim.more || (room === 0 && this.#backlog)
    const grouped = this.#trials.takeFrom(claim.grouped)
    if (grouped.length > 0) {
      this.#groups.add(grouped)
      this.#grouping.wake()
    } else if (claim.more) return 0
    // Never zero: a due execution that another worker is releasing would make this spin.
    return Math.max(1, Math.min(restMs, claim.dueInMs ?? restMs))
  }

  async #claimUnderLease(groupSize: number): Promise<Claim | undefined> {
    const { slots, faults } = this.#options
    let workerId: number | undefined
    try {
      workerId = await this.#leases.current()
      const claim = await this.#claimer.claim(workerId, {
        groupSize,
        slots: slots - this.#lone.running,
        // One action cannot take every slot.
        slotsPerAction: Math.ceil(slots * 0.75),
        busy: this.#lone.busy(),
        slow: this.#slow.list().filter((action) => this.#trials.isFull || !this.#slow.isOnTrial(action)),
      })
      if (claim) return claim
      this.#claiming.wake()
    } catch (error) {
      faults.report('Could not claim', error)
      this.#claimer.beCautious()
    }
    if (workerId !== undefined) this.#leases.retire(workerId)
    return undefined
  }

  /** Rests until a claim finds more to check. */
  async #admit(): Promise<number> {
    try {
      const admitted = await this.#admitter.admitNext()
      const [sagas] = await this.#options.database.asEngine(sql<{ any: boolean }>`select acta.advance_sagas() as any`)
      if (admitted || sagas?.any) this.#claiming.wake()
    } catch (error) {
      this.#options.faults.report('Could not check queued input or advance sagas', error)
    }
    return 60_000
  }

  async #runGroup(): Promise<number> {
    const isUnclaimed = this.#groups.waiting === 0
    const heard = this.#news
    if (isUnclaimed) {
      if (!heard) return pollMs
      this.#news = undefined
      if (this.#backlog || this.#claimer.isCautious || !this.#groups.mayRunUnclaimed) {
        this.#claiming.wake()
        return pollMs
      }
    }
    this.#groupRunning = true
    const group = isUnclaimed ? this.#groups.runUnclaimed(heard === 'lanes') : this.#groups.runNext()
    // With a backlog, the next group is claimed while this one runs.
    if (this.#backlog && this.#groups.waiting === 0) this.#claiming.wake()
    const news = await group
    if (news !== null) this.#onNewWork(news)
    this.#groupRunning = false

    if (this.#claimAfterGroup && (this.#groups.waiting === 0 || !this.#backlog)) {
      this.#claimAfterGroup = false
      this.#claiming.wake()
    }
    return 0
  }
}
