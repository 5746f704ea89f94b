import { PgBoss } from 'pg-boss'
import type { ChargeFunction } from './charge-function.ts'
import type { Peer } from './peer.ts'
import { fail, openQueuePool } from './queue-pool.ts'
import { createWaitingRoom, type Job, type WaitingRoom } from './waiting-room.ts'

const QUEUE = 'charge'

type Handler = (jobs: Job[], chargeFunction: ChargeFunction, room: WaitingRoom) => Promise<unknown>

/** A transaction for each job. */
export const pgBoss = createPeer((jobs, chargeFunction, room) =>
  Promise.all(jobs.map(async (job) => room.wake(job, await chargeFunction.call(job)))),
)

/** Group commit by hand: a transaction for each batch. An error in one job would fail all of them. */
export const pgBossGrouped = createPeer(async (jobs, chargeFunction, room) => {
  // One lock order, or two batches deadlock.
  const sorted = jobs.toSorted((a, b) => a.user_id - b.user_id)
  const outcomes = await chargeFunction.callAll(sorted)
  for (const [index, job] of sorted.entries()) room.wake(job, outcomes[index] ?? null)
})

function createPeer(handle: Handler): Peer {
  return {
    async enqueue(url, charges) {
      const { boss, stop } = await startBoss(url)
      await boss.createQueue(QUEUE)
      if (charges.length > 0) await insert(boss, charges)
      await stop()
    },

    async start({ url, settings, chargeFunction }) {
      const { boss, stop } = await startBoss(url, settings.genericPlans)
      const workerIds: string[] = []
      let turn = 0
      const room = createWaitingRoom(async (jobs) => {
        await insert(boss, jobs)
        // Cheaper than NOTIFY, which would also send every worker after the same jobs.
        boss.notifyWorker(workerIds[turn++ % workerIds.length] as string)
      })
      const options = { batchSize: settings.batch, burstWhenBatchFull: true, pollingIntervalSeconds: 0.5 }
      while (workerIds.length < settings.concurrency) {
        const id = await boss.work<Job>(QUEUE, options, async (batch) => {
          const jobs = batch.map((job) => job.data)
          await handle(jobs, chargeFunction, room).catch(fail)
        })
        workerIds.push(id)
      }
      return { execute: room.execute, stop }
    },
  }
}

function insert(boss: PgBoss, jobs: Job[]): Promise<unknown> {
  const rows = jobs.map((data) => ({ data }))
  return boss.insert(QUEUE, rows)
}

async function startBoss(url: string, genericPlans = false): Promise<{ boss: PgBoss; stop(): Promise<void> }> {
  const pool = openQueuePool(url, genericPlans)
  const names = new Map<string, string>()
  const boss = new PgBoss({
    supervise: false,
    schedule: false,
    openTelemetry: { enabled: false },
    // pg-boss's own pool plans every statement anew. This one prepares them, except scripts, which have no values.
    db: {
      executeSql(text, values) {
        if (!values) return pool.query(text)
        if (!names.has(text)) names.set(text, `boss_${names.size}`)
        return pool.query({ name: names.get(text), text, values })
      },
    },
  })
  boss.on('error', fail)
  await boss.start()
  return {
    boss,
    async stop() {
      await boss.stop()
      await pool.end()
    },
  }
}
