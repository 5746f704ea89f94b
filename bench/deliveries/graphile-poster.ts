// graphile-worker, whose task signs and posts with Acta's own code. Arguments: database, receiver, concurrency, batch.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { run } from 'graphile-worker'
import { Sender } from '../../src/outbox/sender.ts'
import { logger } from '../peers/graphile-worker.ts'
import { openQueuePool } from '../peers/queue-pool.ts'

const [databaseUrl, url, concurrency, batch] = process.argv.slice(2) as [string, string, string, string]
const send = new Sender().to({
  name: 'receiver',
  url,
  headers: {},
  secrets: [`whsec_${randomBytes(32).toString('base64')}`],
  timeout_ms: 15_000,
  now: '',
})

const harnessLeft = once(process, 'disconnect')
const runner = await run({
  pgPool: openQueuePool(databaseUrl),
  logger,
  noHandleSignals: true,
  parsedCronItems: [],
  taskList: {
    async post(payload, { job }) {
      const { id, body } = payload as { id: string; body: unknown }
      const { answer } = await send(['bench', id, job.attempts, 0, id, id, JSON.stringify(body)])
      if (answer.error) throw new Error(answer.error.message)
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
