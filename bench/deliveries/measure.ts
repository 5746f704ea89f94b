import { fileURLToPath } from 'node:url'
import { runMigrations } from 'graphile-worker'
import { acta } from '../contenders/acta.ts'
import { createDatabase, openSession, type Session, vacuumFilledTables } from '../harness/databases.ts'
import { runProgram, type Service, startService } from '../harness/processes.ts'
import { waitFor } from '../harness/wait-for.ts'
import { logger } from '../peers/graphile-worker.ts'
import type { Arrivals } from './receiver.ts'

export interface Deliverer {
  name: string
  /** Empty once every delivery is recorded. */
  queueTable?: string
  fill?(url: string, session: Session, receiverUrl: string, count: number): Promise<void>
  start(url: string, receiverUrl: string, count: number): Promise<Service>
}

const script = (name: string): string => fileURLToPath(new URL(name, import.meta.url))
const payload = `jsonb_build_object('type', 'charge.made', 'user_id', n, 'amount', n % 7 + 1)`

export const actaDeliverer: Deliverer = {
  name: 'acta',
  queueTable: 'acta.outbox_queue',
  async fill(url, session, receiverUrl, count) {
    await runProgram(acta(url, 'migrate'))
    await runProgram(acta(url, 'destinations', 'create', 'receiver', '--url', receiverUrl))
    // What step.send calls, each time as if in another execution.
    await session.run(
      `select count(acta.send('receiver', ${payload})) from generate_series(1, $1::integer) n
      where set_config('app.tenant_id', 'bench', true) || set_config('app.agent_id', 'load', true)
        || set_config('acta.execution_id', (acta.new_execution_ids(clock_timestamp(), 1))[1]::text, true) <> n::text`,
      [count],
    )
  },
  start: (url) => startService(acta(url, 'worker'), 'worker ready'),
}

export const bareDeliverer: Deliverer = {
  name: 'no queue',
  start: (_, receiverUrl, count) =>
    startService({ script: script('bare-poster.ts'), args: [receiverUrl, String(count)] }, 'peer ready'),
}

export function graphileDeliverer(concurrency: number, batch: number): Deliverer {
  return {
    name: `graphile-worker (${concurrency} at once, batches of ${batch})`,
    queueTable: 'graphile_worker._private_jobs',
    async fill(url, session, _, count) {
      await runMigrations({ connectionString: url, logger })
      await session.run(
        `select count(*) from graphile_worker.add_jobs(array(
          select jsonb_populate_record(null::graphile_worker.job_spec, jsonb_build_object(
            'identifier', 'post', 'payload', jsonb_build_object('id', gen_random_uuid(), 'body', ${payload})))
          from generate_series(1, $1::integer) n))`,
        [count],
      )
    },
    start: (url, receiverUrl) =>
      startService(
        { script: script('graphile-poster.ts'), args: [url, receiverUrl, String(concurrency), String(batch)] },
        'peer ready',
      ),
  }
}

/** Deliveries a second, from the first arrival until the last is recorded in the database. */
export async function measureDeliveries(serverUrl: string, deliverer: Deliverer, count: number): Promise<number> {
  await using database = await createDatabase(serverUrl)
  await using session = await openSession(database.url)
  await using receiver = await startService({ script: script('receiver.ts'), args: [] }, 'receiver ready')
  const receiverUrl = receiver.url as string
  const arrivals = async (): Promise<Arrivals> => (await fetch(receiverUrl)).json() as Promise<Arrivals>
  await deliverer.fill?.(database.url, session, receiverUrl, count)
  if (deliverer.queueTable) await vacuumFilledTables(session)

  await using worker = await deliverer.start(database.url, receiverUrl, count)
  await waitFor(`${deliverer.name} to deliver`, { everyMs: 25, timeoutMs: 60_000 + count * 5 }, async () => {
    worker.assertRunning()
    if ((await arrivals()).distinct < count) return false
    if (!deliverer.queueTable) return true
    return (await session.row<{ done: boolean }>(`select not exists (select from ${deliverer.queueTable}) as done`))
      .done
  })
  const endedAt = Date.now()
  const { requests, firstAt } = await arrivals()
  if (requests !== count) throw new Error(`${deliverer.name} made ${requests} requests for ${count} messages.`)
  return count / ((endedAt - firstAt) / 1000)
}
