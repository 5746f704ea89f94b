import { afterAll, beforeAll, expect, test } from 'vitest'
import { openBank } from '../support/bank.ts'
import { copyExecution, pagesPerClaim } from './support.ts'

let bank
let clients
let original
let pagesWhenEmpty
beforeAll(async () => {
  bank = await openBank()
  clients = {
    admin: bank,
    'a busy agent': await bank.clientFor({ agent: 'agent-1' }),
    'a new agent': await bank.clientFor({ agent: 'newcomer' }),
    'another tenant': await bank.clientFor({ tenant: 'globex', scopes: ['admin'] }),
  }
  const worker = await bank.startWorker()
  original = await bank.run('count', { counter: 'c' })
  await worker.stop()
  pagesWhenEmpty = await pagesPerClaim(bank)
  // Odd agents only ever call odd actions, so some pairs of common values match nothing.
  await copyExecution(
    bank,
    original.execution_id,
    5_000_000,
    `'action', 'action-' || n % 4, 'caller_id', 'agent-' || n % 2, 'state_key', 'counter-' || n / 10,
    'status', case when n % 100 = 0 then 'failed' else 'success' end, 'input', jsonb_build_object('counter', n)`,
  )
  await bank.query('analyze acta.action_executions')
}, 900_000)
afterAll(() => bank.close())

test('with 5 million finished executions, a claim reads no more than with none', async () => {
  expect(await pagesPerClaim(bank)).toBeLessThanOrEqual(pagesWhenEmpty * 1.5)
})

const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString()

test.each([
  '',
  'limit=200',
  'action=action-1',
  'action=unknown',
  'status=success',
  'status=failed',
  'status=cancelled',
  'status=pending',
  'caller_id=agent-0',
  'caller_id=unknown',
  'state_key=counter-7',
  'state_key=unknown',
  `trace_id=${'1'.repeat(32)}`,
  `created_before=${minutesAgo(60)}`,
  `created_after=${minutesAgo(61)}&created_before=${minutesAgo(60)}`,
  `created_before=${minutesAgo(600)}`,
  'action=action-1&status=failed',
  'action=action-1&caller_id=agent-0',
  'state_key=counter-7&input={"counter":70}',
  'input={"counter":70}',
  'input={"counter":-1}',
])('with 5 million finished executions, two pages of ?%s each answer within 1 s', async (filter) => {
  for (const [who, client] of Object.entries(clients)) {
    let cursor = ''
    for (let page = 0; page < 2 && cursor !== null; page++) {
      const began = performance.now()
      const { status, body } = await client.get(`/executions?${filter}${cursor && `&cursor=${cursor}`}`)
      expect(performance.now() - began, who).toBeLessThan(1000)
      expect(status, who).toBe(200)
      cursor = body.next_cursor
    }
  }
})
