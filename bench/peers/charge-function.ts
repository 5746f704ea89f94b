import pg from 'pg'
import type { Charge, Workload } from '../workloads.ts'
import type { Outcome } from './peer.ts'
import type { Settings } from './settings.ts'

export interface ChargeFunction {
  /** One prepared call, in a transaction of its own. */
  call(charge: Charge): Promise<Outcome>
  /** One prepared statement, and so one transaction, for all. Outcomes come in the order given. */
  callAll(charges: Charge[]): Promise<Outcome[]>
  close(): Promise<void>
}

interface Connections {
  query(query: pg.QueryConfig): Promise<pg.QueryResult<{ outcome: Outcome }>>
  end(): Promise<unknown>
}

export async function openChargeFunction(
  url: string,
  action: Workload['action'],
  { pool, pipeline }: Settings,
): Promise<ChargeFunction> {
  const connections: Connections = pipeline
    ? await openPipelines(url, pool)
    : new pg.Pool({ connectionString: url, max: pool, idleTimeoutMillis: 0 })
  // Qualified, because pg_catalog has a charge() too.
  const name = `public.${action}`
  const one = `select ${name}($1, $2) as outcome`
  const all = `select ${name}(user_id, amount) as outcome from unnest($1::int[], $2::int[]) as c(user_id, amount)`

  return {
    async call({ user_id, amount }) {
      const { rows } = await connections.query({ name: 'one', text: one, values: [user_id, amount] })
      return rows[0]?.outcome ?? null
    },
    async callAll(charges) {
      const values = [charges.map((charge) => charge.user_id), charges.map((charge) => charge.amount)]
      const { rows } = await connections.query({ name: 'all', text: all, values })
      return rows.map((row) => row.outcome)
    },
    async close() {
      await connections.end()
    },
  }
}

/** pg.Pool lends a client to one query at a time, so it never pipelines. This sends each to the least busy client. */
async function openPipelines(url: string, size: number): Promise<Connections> {
  const lines = Array.from({ length: size }, () => ({
    client: new pg.Client({ connectionString: url, pipeline: true }),
    inFlight: 0,
  }))
  await Promise.all(lines.map(({ client }) => client.connect()))

  return {
    async query(query) {
      const line = lines.reduce((least, next) => (next.inFlight < least.inFlight ? next : least))
      // The calls of one turn of the event loop leave in one system call.
      const { stream } = line.client.connection
      stream.cork()
      process.nextTick(() => stream.uncork())
      line.inFlight++
      try {
        return await line.client.query(query)
      } finally {
        line.inFlight--
      }
    },
    end: () => Promise.all(lines.map(({ client }) => client.end())),
  }
}
