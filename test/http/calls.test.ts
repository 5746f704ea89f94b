import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Validator } from '@seriousme/openapi-schema-validator'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { deploy } from '../../src/actions/deploy/deploy.ts'
import { eventually, openBank, times } from '../support/bank.ts'

let bank
let worker
beforeAll(async () => {
  bank = await openBank()
  worker = await bank.startWorker()
})
afterAll(() => bank.close())

test('execute answers 202 with a Location, and with a wait 200 or 409', async () => {
  const account_id = await bank.account(10)
  const accepted = await bank.post('/actions/withdraw/execute', { account_id, amount: 4 })
  expect(accepted).toMatchObject({
    status: 202,
    body: { status: 'pending', action: 'withdraw', action_version: 1, caller_id: 'teller' },
  })
  expect((await bank.get(`${accepted.headers.get('location')}?wait=30`)).body.status).toBe('success')
  expect(await bank.execute('withdraw', { account_id, amount: 4 })).toMatchObject({
    status: 200,
    body: { status: 'success' },
  })
  const error = { code: 'precondition_failed', precondition: 'covered', message: 'The balance is too low.' }
  expect(await bank.execute('withdraw', { account_id, amount: 4 })).toMatchObject({
    status: 409,
    body: { code: error.code, detail: error.message, execution: { status: 'failed', error } },
  })
})

test("a constraint's error names it, and quotes no row", async () => {
  const { error } = await bank.run('overdraw', { account_id: await bank.account(123456), amount: 200000 })
  expect(error).toMatchObject({ code: 'constraint_violation', constraint: 'accounts_balance_check' })
  expect(JSON.stringify(error)).not.toContain('76544')
})

test('a false postcondition and too many rows each roll back', async () => {
  const [a, b, c] = [await bank.account(20), await bank.account(12), await bank.account(20)]
  expect((await bank.run('charge-fee', { from: a, to: b })).error).toEqual({
    code: 'postcondition_failed',
    postcondition: 'keeps_ten',
    message: 'Under 10.',
  })
  expect((await bank.run('charge-fee', { from: a, to: c })).error.code).toBe('too_many_rows')
  expect((await bank.run('charge-fee', { from: a, to: a })).status).toBe('success')
  expect(await Promise.all([a, b, c].map(bank.balance))).toEqual([15, 12, 20])
})

test('validate stops at the first false precondition, and changes nothing', async () => {
  const check = async (input) => (await bank.post('/actions/book/validate', input)).body
  expect(await check({ room: 'a', guest: '' })).toEqual({
    valid: false,
    needs_approval: false,
    preconditions: [
      { name: 'named', passed: false, message: 'Name the guest.' },
      { name: 'has_space', passed: null, message: null },
      { name: 'open', passed: null, message: null },
    ],
  })
  expect((await check({ room: 'attic', guest: 'g' })).preconditions.map(({ passed }) => passed)).toEqual([
    true,
    true,
    false,
  ])
  expect(await check({ room: 'a', guest: 'g' })).toMatchObject({
    valid: true,
    preconditions: await times(3, () => ({ passed: true })),
  })
  expect(await bank.query('select from bookings')).toEqual([])
  expect((await bank.get('/executions?action=book')).body.items).toEqual([])
})

test('executions are listed newest first, by page and by each filter', async () => {
  const client = await bank.clientFor({ tenant: 'lists' })
  const trace = '4bf92f3577b34da6a3ce929d0e0e4736'
  const all = [
    await client.run('echo', { text: 'a', number: 1 }, { traceparent: `00-${trace}-00f067aa0ba902b7-01` }),
    await client.run('count', { counter: 'l' }, { traceparent: 'not valid' }),
    await client.run('close', { counter: 'missing' }),
    await client.run('echo', { text: 'b' }),
  ]
  const list = async (query) => {
    const { items } = (await client.get(`/executions?${new URLSearchParams(query)}`)).body
    return items.map((item) => all.findIndex(({ execution_id }) => execution_id === item.execution_id))
  }
  const { next_cursor } = (await client.get('/executions?limit=3')).body
  expect([await list({ limit: 3 }), await list({ cursor: next_cursor })]).toEqual([[3, 2, 1], [0]])
  expect(await list({ action: 'echo' })).toEqual([3, 0])
  expect(await list({ status: 'failed' })).toEqual([2])
  expect(await list({ state_key: 'counter-l' })).toEqual([1])
  expect([await list({ trace_id: trace }), await list({ trace_id: all[1].trace_id })]).toEqual([[0], [1]])
  expect(await list({ created_after: all[1].created_at, created_before: all[3].created_at })).toEqual([2, 1])
  expect(await list({ input: '{"number":1.0}' })).toEqual([0])
})

test('a read-only action answers at once with no worker, and is recorded', async () => {
  await worker.stop()
  const { status, body } = await bank.post('/actions/balance/execute', { account_id: await bank.account(7) })
  expect([status, body.output]).toEqual([200, { balance: 7 }])
  expect((await bank.get('/executions?action=balance')).body.items).toEqual([body])
})

test('a deploy needs no restart: an execution runs the version that accepted it, and a pruned action drains', async () => {
  await worker.stop()
  const dir = mkdtempSync(join(tmpdir(), 'acta-calls-'))
  onTestFinished(() => rmSync(dir, { recursive: true }))
  mkdirSync(join(dir, 'actions'))
  const deployOnly = (names, answer, prune) => {
    const source = `import { defineAction, z } from 'acta-server'
      const tree = z.object({ get children() { return z.array(tree) } })
      export default ${JSON.stringify(names)}.map((name) => defineAction({
        name, description: 'Answer.', input: z.object({ tree: tree.optional() }), output: z.object({ answer: z.int() }),
        effect: () => ({ answer: ${answer} }) }))`
    writeFileSync(join(dir, 'actions/answer.ts'), source)
    return deploy(bank.database, dir, { prune })
  }
  expect((await bank.execute('an-answer', {})).body.code).toBe('action_not_found')
  await deployOnly(['an-answer', 'an_answer'], 1, true)
  const first = await bank.submit('an-answer', {})
  await deployOnly(['an-answer', 'an_answer'], 2, true)
  await eventually(async () => (await bank.get('/actions/an-answer')).body.version).toBe(2)
  const second = await bank.submit('an-answer', {})

  const document = (await bank.get('/openapi.json')).body
  expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true })
  const ids = Object.values(document.paths).flatMap((path) => Object.values(path).map(({ operationId }) => operationId))
  expect(new Set(ids).size).toBe(ids.length)
  const { $ref } = document.paths['/actions/an-answer/execute'].post.requestBody.content['application/json'].schema
  expect(Object.keys(document.components.schemas[$ref.split('/').at(-1)].properties)).toEqual(['tree'])

  await deployOnly(['other'], 3, true)
  await eventually(async () => (await bank.post('/actions/an-answer/validate', {})).status).toBe(410)
  await bank.startWorker()
  expect([await bank.outcome(first), await bank.outcome(second)]).toMatchObject([
    { action_version: 1, output: { answer: 1 } },
    { action_version: 2, output: { answer: 2 } },
  ])
})
