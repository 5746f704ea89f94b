import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { eventually, openBank, outcomeOf, tally, times } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
  await times(2, () => bank.startWorker())
})
afterAll(() => bank.close())

const childrenOf = async (id) => (await bank.get(`/executions?parent_id=${id}`)).body.items
const enqueue = (action, input, more = '') =>
  bank.value(`select acta.enqueue($1, $2, tenant_id => 'acme' ${more})`, [action, input])

describe('step.enqueue', () => {
  test('queues a follow-up as the same caller, in the same trace, with its cause', async () => {
    const client = await bank.clientFor({ agent: 'payer', claims: { desk: 'north' } })
    const account_id = await bank.account(10)
    const parent = await client.run('pay-then-thank', { account_id, amount: 4, delay_ms: 300 })
    const linked = {
      status: 'success',
      origin: 'chain',
      parent_id: parent.execution_id,
      trace_id: parent.trace_id,
      caller_id: 'payer',
    }
    const [deposit, echo] = [await client.outcome(parent.output.deposit), await client.outcome(parent.output.echo)]
    expect(deposit).toMatchObject(linked)
    expect(deposit.input).toEqual({ account_id, amount: 4 })
    expect(echo).toMatchObject({ ...linked, priority: 5, output: { desk: 'north' } })
    expect(new Date(echo.started_at) - new Date(parent.started_at)).toBeGreaterThanOrEqual(300)
    expect(await bank.balance(account_id)).toBe(10)
  })

  test('queues nothing if the effect rolls back', async () => {
    const parent = await bank.run('pay-then-thank', { account_id: await bank.account(), amount: 4 })
    expect([parent.status, await childrenOf(parent.execution_id)]).toEqual(['failed', []])
  })

  test('stops a chain at its depth', async () => {
    const { trace_id } = await bank.run('forever', {})
    const chain = async () => tally((await bank.get(`/executions?trace_id=${trace_id}`)).body.items.map(outcomeOf))
    await eventually(chain).toEqual({ success: 17, chain_too_deep: 1 })
  })
})

describe('acta.enqueue', () => {
  test("commits or rolls back with the user's transaction, and keeps an order key's order", async () => {
    const session = await bank.session()
    const count =
      "select acta.enqueue('count', jsonb_build_object('counter', 'sql', 'by', n), tenant_id => 'acme') as id from generate_series(1, 50) n"
    await session.query(`begin; ${count}; rollback`)
    await session.query('begin isolation level serializable')
    const { rows } = await session.query(count)
    // The open transaction holds nothing that the same key needs.
    expect((await bank.run('count', { counter: 'sql', by: 0 })).output).toEqual({ total: 0 })
    await session.query('commit')
    const executions = await Promise.all(rows.map(({ id }) => bank.outcome(id)))
    expect(executions.map(({ output }) => output.total)).toEqual(await times(50, (n) => ((n + 1) * (n + 2)) / 2))
    expect(executions[0]).toMatchObject({ origin: 'sql', caller_id: 'sql', state_key: 'counter-sql' })
  })

  test('works from a trigger that an action fires, and counts as its follow-up', async () => {
    await bank.query(`
      create function greet() returns trigger language plpgsql as $$
      begin perform acta.enqueue('echo', jsonb_build_object('text', new.guest)); return null; end $$;
      create trigger greet after insert on bookings for each row execute function greet()`)
    const parent = await bank.run('book', { room: 'r', guest: 'g' })
    const [child] = await childrenOf(parent.execution_id)
    expect(await bank.outcome(child.execution_id)).toMatchObject({
      origin: 'chain',
      caller_id: 'teller',
      output: { text: 'g' },
    })
  })

  test.each([
    '{"account_id":1,"amount":-5}',
    '{"account_id":1}',
    '{"account_id":1,"amount":1,"x":1}',
    '{"account_id":1,"amount":9007199254740993}',
  ])('checks %s before it runs', async (input) => {
    const execution = await bank.outcome(await enqueue('deposit', input))
    expect(execution).toMatchObject({ status: 'failed', attempts: 0, error: { code: 'invalid_input' } })
    expect((await bank.post(`/executions/${execution.execution_id}/retry`)).status).toBe(422)
  })

  test('a row that PostgreSQL refuses holds up no other', async () => {
    await bank.query(
      "alter table acta.execution_queue add check (unchecked is true or input ->> 'text' is distinct from 'bad')",
    )
    const rows = await bank.query(
      "select acta.enqueue('echo', jsonb_build_object('text', text), 'acme') as id from unnest('{a,bad,b}'::text[]) text",
    )
    expect((await Promise.all(rows.map(({ id }) => bank.outcome(id)))).map(outcomeOf)).toEqual([
      'success',
      'sql_error',
      'success',
    ])
  })

  test('runs one of two calls with the same idempotency key', async () => {
    const input = { account_id: await bank.account(), amount: 1 }
    const first = await enqueue('deposit', input, ", idempotency_key => 'once'")
    const second = await enqueue('deposit', input, ", idempotency_key => 'once'")
    expect((await bank.outcome(second)).error).toMatchObject({ code: 'duplicate', execution_id: first })
    await bank.outcome(first)
    expect(await bank.balance(input.account_id)).toBe(1)
  })

  test.each([
    ["'nothing', tenant_id => 'acme'", 'There is no action "nothing"'],
    ["'echo'", 'needs a tenant'],
    ["'echo', tenant_id => 'nobody'", 'There is no tenant "nobody"'],
    ["'echo', (repeat('{\"a\":', 65) || 1 || repeat('}', 65))::jsonb, 'acme'", 'more than 64 levels'],
    ["'echo', '[]', 'acme'", 'must be a JSON object'],
    ["'echo', '{}', 'acme', priority => 999", 'from -100 to 100'],
    ["'echo', '{}', 'acme', run_at => 'infinity'", 'run_at must be'],
  ])('refuses (%s) at once', async (args, message) => {
    await expect(bank.query(`select acta.enqueue(${args})`)).rejects.toThrow(message)
  })
})
