// graphile-worker, with a task that posts. Arguments: database, receiver, concurrency, batch.
import { once } from 'node:events'
import { run } from 'graphile-worker'
import { logger } from '../peers/graphile-worker.ts'
import { openQueuePool } from '../peers/queue-pool.ts'
import { senderTo } from './send.ts'

const [databaseUrl, url, concurrency, batch] = process.argv.slice(2) as [string, string, string, string]
const send = senderTo(url)

const harnessLeft = once(process, 'disconnect')
const runner = await run({
  pgPool: openQueuePool(databaseUrl),
  logger,
  noHandleSignals: true,
  parsedCronItems: [],
  taskList: {
    async post(payload, { job }) {
      const { id, body } = payload as { id: string; body: unknown }
      await send(id, job.attempts, body)
    },
  },
  preset: {
    worker: {
      concurrentJobs: Number(concurrency),
      localQueue: { size: Number(batch) },
      completeJobBatchDelay: 50,
      failJobBatchDelay: 50,
    },
  },
})
console.log(JSON.stringify({ msg: 'peer ready' }))
await harnessLeft
await runner.stop()
process.exit(0)
