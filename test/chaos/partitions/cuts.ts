import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '../until.ts'

async function timed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** Its clients and its work must go elsewhere while it is still cut off. */
async function cutService(name, { hosts, load, cutMs, signal, allReady, connections }, cut = hosts[name].cut) {
  await cut()
  const held = sleep(cutMs, undefined, { signal })
  const [recoveredMs] = await Promise.all([timed(() => sleep(500).then(load.caughtUp)), held])
  const orphans = connections.now[name]
  hosts[name].mend()
  return { recoveredMs, orphans, after: 'the cut', readyMs: await timed(allReady) }
}

/** Each cuts one host off and mends it. It says how long the calls under way took to finish, and from when. */
export const cuts = {
  worker(stage) {
    const { hosts, services, query, signal } = stage
    const holding = `select from acta.execution_queue join acta.workers using (worker_id)
      where status = 'running' and label like '%:${services['worker-1'].pid}'`
    // Again and again, until it is caught with executions that it has claimed and not run.
    return cutService('worker-1', stage, () =>
      until(async () => {
        if ((await query(holding)).length === 0) return false
        hosts['worker-1'].cut()
        await sleep(400)
        return (await query(holding)).length > 0 || void hosts['worker-1'].mend()
      }, signal),
    )
  },

  api: (stage) => cutService('api-1', stage),

  /** Nothing may be acknowledged meanwhile. */
  async standby({ hosts, load, cutMs, signal, allReady }) {
    hosts.standby.cut()
    await sleep(cutMs, undefined, { signal })
    hosts.standby.mend()
    const [recoveredMs, readyMs] = await Promise.all([timed(load.caughtUp), timed(allReady)])
    return { recoveredMs, after: 'the mend', readyMs }
  },

  /** The old primary runs on, and comes back still taking itself for the primary. No process may return to it. */
  async primary({ hosts, services, load, promote, signal, allReady }) {
    hosts.primary.cut()
    await sleep(2000, undefined, { signal })
    await promote()
    const [recoveredMs, readyMs] = await Promise.all([timed(load.caughtUp), timed(allReady)])
    hosts.primary.mend()
    await services['api-1'].kill()
    await services['api-1'].start()
    await allReady()
    return { recoveredMs, after: 'the promotion', readyMs }
  },
}
