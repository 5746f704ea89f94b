// The same two queries, prepared, behind Fastify: no key, no input check and no record.
import { once } from 'node:events'
import Fastify from 'fastify'
import pg from 'pg'
import type { Charge } from '../workloads.ts'

const pool = new pg.Pool({ connectionString: process.argv[2], max: 10, idleTimeoutMillis: 0 })
const app = Fastify()
app.post<{ Body: Charge }>('/actions/charge/validate', async ({ body }) => {
  const text = 'select balance >= $2 as valid from users where id = $1'
  return (await pool.query({ name: 'covered', text, values: [body.user_id, body.amount] })).rows[0]
})
app.post<{ Body: Charge }>('/actions/get_balance/execute', async ({ body }) => {
  const text = 'select balance from users where id = $1'
  return (await pool.query({ name: 'balance', text, values: [body.user_id] })).rows[0]
})

const harnessLeft = once(process, 'disconnect')
console.log(JSON.stringify({ msg: 'peer ready', url: await app.listen({ host: '127.0.0.1', port: 0 }) }))
await harnessLeft
process.exit(0)
