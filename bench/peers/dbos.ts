import { setTimeout as sleep } from 'node:timers/promises'
import { DBOS } from '@dbos-inc/dbos-sdk'
import type { Charge } from '../workloads.ts'
import type { Outcome, Peer } from './peer.ts'

const QUEUE = 'charges'

function configure(url: string, poolSize: number, listenQueues: string[]): void {
  DBOS.setConfig({
    name: 'bench',
    applicationVersion: '1',
    systemDatabaseUrl: url,
    systemDatabasePoolSize: poolSize,
    listenQueues,
    logLevel: 'error',
  })
}

export const dbos: Peer = {
  async enqueue(url, charges) {
    configure(url, 10, [])
    await DBOS.launch()
    await DBOS.registerQueue(QUEUE)
    const options = { queueName: QUEUE, workflowName: 'charge', appVersion: '1' }
    const unsent = charges.values()
    const send = async (): Promise<void> => {
      for (const charge of unsent) await DBOS.enqueueWorkflowWithOptions(options, charge)
    }
    await Promise.all(Array.from({ length: 10 }, send))
    await DBOS.shutdown()
  },

  async start({ url, role, settings, chargeFunction }) {
    // The call is the workflow's whole body. As a step it would cost a checkpoint, and still run at least once.
    const workflow = DBOS.registerWorkflow((charge: Charge): Promise<Outcome> => chargeFunction.call(charge), {
      name: 'charge',
    })
    // A request runs its workflow directly, which is durable too, and faster than passing through a queue.
    configure(url, settings.concurrency, role === 'drain' ? [QUEUE] : [])
    await DBOS.launch()
    if (role === 'drain') {
      await DBOS.registerQueue(QUEUE, {
        workerConcurrency: settings.batch,
        minPollingIntervalMs: 20,
        onConflict: 'always_update',
      })
    }
    return {
      execute: (charge) => workflow(charge),
      async stop() {
        // A workflow is marked done after its effect, and shutdown does not wait for that.
        while ((await DBOS.listWorkflows({ status: 'PENDING', limit: 1 })).length > 0) await sleep(50)
        await DBOS.shutdown()
      },
    }
  },
}
