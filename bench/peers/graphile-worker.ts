import { Logger, run, runMigrations } from 'graphile-worker'
import type pg from 'pg'
import type { Peer } from './peer.ts'
import { fail, openQueuePool } from './queue-pool.ts'
import { createWaitingRoom, type Job } from './waiting-room.ts'

export const logger: Logger = new Logger(() => (level, message) => {
  if (level === 'error') fail(message)
})

/** The library's addJobs neither prepares this statement nor leaves out the rows, so its SQL API is faster. */
function addJobs(pool: pg.Pool, jobs: Job[]): Promise<unknown> {
  return pool.query({
    name: 'add_jobs',
    text: `select count(*) from graphile_worker.add_jobs(
             array(select json_populate_recordset(null::graphile_worker.job_spec, $1::json)))`,
    values: [JSON.stringify(jobs.map((payload) => ({ identifier: 'charge', payload })))],
  })
}

export const graphileWorker: Peer = {
  async enqueue(url, charges) {
    const pgPool = openQueuePool(url)
    await runMigrations({ pgPool, logger })
    if (charges.length > 0) await addJobs(pgPool, charges)
    await pgPool.end()
  },

  async start({ url, settings, chargeFunction }) {
    const pgPool = openQueuePool(url, settings.genericPlans)
    const room = createWaitingRoom((jobs) => addJobs(pgPool, jobs))
    const runner = await run({
      pgPool,
      logger,
      noHandleSignals: true,
      parsedCronItems: [],
      taskList: {
        async charge(payload) {
          const job = payload as Job
          room.wake(job, await chargeFunction.call(job))
        },
      },
      preset: {
        worker: {
          concurrentJobs: settings.concurrency,
          localQueue: { size: settings.batch },
          completeJobBatchDelay: 50,
          failJobBatchDelay: 50,
        },
      },
    })
    return {
      execute: room.execute,
      async stop() {
        await runner.stop()
        await pgPool.end()
      },
    }
  },
}
