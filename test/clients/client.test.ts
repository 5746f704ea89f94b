import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { createClient, ExactNumber } from '../../src/client/index.ts'
import { openBank } from '../support/bank.ts'
import { checkAnswer } from '../support/document.ts'
import { runActa } from '../support/processes.ts'
import { startProxy } from '../support/proxy.ts'

let bank
let proxy
const connect = (options = {}) =>
  createClient({ url: `http://127.0.0.1:${new URL(proxy.url).port}`, key: bank.key, ...options })

beforeAll(async () => {
  bank = await openBank()
  await bank.startWorker()
  proxy = await startProxy(bank.api.url.replace('http:', 'postgres:'))
})
afterEach(() => {
  proxy.onSend = () => undefined
})
afterAll(async () => {
  await proxy?.close()
  await bank?.close()
})

/** Loses the answers to the first `count` requests that hold `text`, and tells how many such requests came. */
function loseAnswers(text, count) {
  let seen = 0
  proxy.onSend = (chunk) => (chunk.includes(text) && ++seen <= count ? 'after' : undefined)
  return () => seen
}

test('repeats a call whose answer is lost, with one effect', async () => {
  const account_id = await bank.account()
  const sent = loseAnswers('"amount"', 2)
  await connect().run('deposit', { account_id, amount: 5 })
  expect(sent()).toBeGreaterThanOrEqual(3)
  expect(await bank.balance(account_id)).toBe(5)
})

test('names the key that settles an unknown outcome', async () => {
  const input = { account_id: await bank.account(), amount: 5 }
  loseAnswers('"amount"', 1)
  const error = await connect({ retries: 0 })
    .run('deposit', input)
    .catch((error) => error)
  expect(error.name).toBe('OutcomeUnknownError')
  await connect().run('deposit', input, { idempotencyKey: error.idempotencyKey })
  expect(await bank.balance(input.account_id)).toBe(5)
})

test('does not repeat a request that has no idempotency key', async () => {
  const sent = loseAnswers('/cancel', 1)
  const params = { path: { id: crypto.randomUUID() } }
  await expect(connect().http.POST('/executions/{id}/cancel', { params })).rejects.toThrow()
  expect(sent()).toBe(1)
})

test('tells a refusal from a failure', async () => {
  const input = { account_id: await bank.account(), amount: 5 }
  await expect(connect().execute('withdraw', {})).rejects.toMatchObject({ name: 'RefusedError', code: 'invalid_input' })
  expect(await connect().execute('withdraw', input)).toMatchObject({ status: 'failed' })
  await expect(connect().run('withdraw', input)).rejects.toThrow('The balance is too low.')
})

test('names each cause of a refusal once', async () => {
  const { message, errors } = await connect()
    .execute('withdraw', {})
    .catch((error) => error)
  expect(errors).toHaveLength(2)
  for (const cause of errors) expect(message.split(`${cause.path}: ${cause.message}`)).toHaveLength(2)
})

test('stops waiting at a request for approval, or waits through it', async () => {
  const account_id = await bank.account(10)
  const { status, execution_id } = await connect().execute('pay-guarded', { account_id, amount: 9 })
  expect(status).toBe('awaiting_approval')
  const waiting = connect().wait(execution_id, { throughApproval: true })
  const approver = await bank.clientFor({ agent: 'manager', scopes: ['admin', 'approve'] })
  await approver.post(`/executions/${execution_id}/approve`, {})
  expect((await waiting).status).toBe('success')
})

test('gives an unfinished execution when the wait is over', async () => {
  const input = { account_id: await bank.account(), amount: 5 }
  const execution = await connect().execute('deposit', input, {
    wait: 1.2,
    runAt: new Date(Date.now() + 3_600_000).toISOString(),
  })
  expect(execution.status).toBe('pending')
})

test('never rounds a number', async () => {
  const digits = '12345678901234567.89'
  const { balance } = await connect().run('balance', { account_id: await bank.account(digits) })
  expect(balance).toStrictEqual(new ExactNumber(digits))
  await expect(connect().run('deposit', { account_id: 1, amount: Number.NaN })).rejects.toThrow('JSON cannot hold NaN')
})

test('acta openapi prints the document of the key', async () => {
  const { lines } = await runActa(['openapi'], { ACTA_URL: bank.api.url, ACTA_KEY: bank.key })
  expect(JSON.parse(lines.join(''))).toEqual((await bank.get('/openapi.json')).body)
})

test('the check of answers catches what the document does not declare', async () => {
  const answer = await bank.get('/actions')
  const check = (change) => () => checkAnswer('GET', '/actions', { ...answer, ...change })
  expect(check({ status: 201 })).toThrow('the status is not declared')
  expect(check({ headers: new Headers({ 'content-type': 'text/html' }) })).toThrow('text/html is not declared')
  expect(check({ body: { ...answer.body, extra: 1 } })).toThrow('additionalProperties')
  expect(check({ body: { ...answer.body, items: [{}] } })).toThrow('required')
})
