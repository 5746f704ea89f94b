import { afterAll, beforeAll, expect, test } from 'vitest'
import { openBank } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
})
afterAll(() => bank.close())

test('plans that were made while the tables were empty read only a few rows once they are full', async () => {
  const session = await bank.session()
  const [action] = await bank.query("select action_id from acta.actions where name = 'count'")
  const [{ worker_id }] = await bank.query(
    "insert into acta.workers (label, expires_at) values ('', 'infinity') returning worker_id",
  )
  let calls = 0
  const submit = (count) => {
    const items = Array.from({ length: count }, () => {
      const counter = `c${calls++ >> 1}`
      const keys = { state_key: counter, order_key: counter, input: { counter, by: 1 } }
      return { tenant_id: 'acme', caller_id: 'a', action: 'count', action_version: 1, ...action, ...keys }
    })
    const hash = (n) => `\\x${(calls + n).toString(16).padStart(8, '0')}`
    const keys = items.map((_, n) => ({
      n: n + 1,
      tenant_id: 'acme',
      sent_hash: '\\x00',
      input_hash: '\\x00',
      header: hash(n),
    }))
    return session.query('select from acta.submit($1, $2)', [JSON.stringify(items), JSON.stringify(keys)])
  }
  const work = async (count) => {
    const { rows } = await session.query("select claimed from acta.claim($1, $2, 1, 1, '{}', '{}', '{}')", [
      worker_id,
      count,
    ])
    const column = (index) => rows[0].claimed.map((member) => member[index])
    const run = await session.query(
      'select finished from acta.run_group(acta.take_members($1, $2, $3, $4), 10000, 0)',
      [worker_id, column(2), column(4), column(5)],
    )
    return run.rows[0].finished
  }
  const rowsRead = async () => {
    const { rows } = await session.query(`
      select sum(pg_stat_get_xact_tuples_returned(oid))::integer as read from pg_class where relnamespace = 'acta'::regnamespace`)
    return rows[0].read
  }

  await bank.query('vacuum analyze')
  await session.query('set synchronous_commit = off')
  for (let round = 0; round < 10; round++) {
    await submit(1)
    await work(1)
  }
  for (let round = 0; round < 20; round++) await submit(1000)
  for (let round = 0; round < 40; round++) await work(64)
  await bank.query('vacuum acta.execution_queue, acta.lane_checks')
  await work(64)

  await session.query('begin')
  const before = await rowsRead()
  await submit(10)
  expect((await work(10)) + (await work(10))).toBe(20)
  expect((await rowsRead()) - before).toBeLessThan(1000)
  await session.query('commit')
})
