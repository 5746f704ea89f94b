// A peer's process. PEER_TASK holds a PeerTask as JSON.
import { once } from 'node:events'
import Fastify from 'fastify'
import { type Charge, firstCharges, workloads } from '../workloads.ts'
import { openChargeFunction } from './charge-function.ts'
import type { Peer, PeerTask, RunningPeer } from './peer.ts'
import type { PeerName } from './settings.ts'

/** No queue and no record. */
const bare: Peer = {
  enqueue: async () => {},
  start: async ({ chargeFunction }) => ({ execute: chargeFunction.call, stop: async () => {} }),
}

const loaders: Record<PeerName, () => Promise<Peer>> = {
  'graphile-worker': async () => (await import('./graphile-worker.ts')).graphileWorker,
  'pg-boss': async () => (await import('./pg-boss.ts')).pgBoss,
  'pg-boss-grouped': async () => (await import('./pg-boss.ts')).pgBossGrouped,
  dbos: async () => (await import('./dbos.ts')).dbos,
  bare: async () => bare,
}

function listen(running: RunningPeer): Promise<string> {
  const app = Fastify()
  app.post<{ Body: Charge }>('/actions/:name/execute', async (request, reply) => {
    const outcome = await running.execute(request.body)
    if (outcome === null) reply.code(409)
    return { ledger_id: outcome }
  })
  return app.listen({ host: '127.0.0.1', port: 0 })
}

const task = JSON.parse(process.env.PEER_TASK as string) as PeerTask
const peer = await loaders[task.peer]()

if (task.role === 'enqueue') {
  await peer.enqueue(task.url, firstCharges(task.workload, task.count))
} else {
  const harnessLeft = once(process, 'disconnect')
  const chargeFunction = await openChargeFunction(task.url, workloads[task.workload].action, task.settings)
  const running = await peer.start({ ...task, chargeFunction })
  const url = task.role === 'serve' ? await listen(running) : undefined
  console.log(JSON.stringify({ msg: 'peer ready', url }))
  await harnessLeft
  await running.stop()
  await chargeFunction.close()
}
process.exit(0)
