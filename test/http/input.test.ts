import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { openBank } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
  await bank.startWorker()
})
afterAll(() => bank.close())

describe('G8: input is data', () => {
  test.each(["'); drop table accounts; --", '$$ $1 %s \\', '  padded\r\n', '\\u0000', '😀 日本語', ''])(
    '%j comes back unchanged',
    async (text) => {
      const execution = await bank.run('echo', { text })
      expect(execution.output.text).toBe(text)
      expect((await bank.outcome(execution.execution_id)).input).toEqual({ text })
    },
  )

  test.each(['9007199254740993', '0.1234567890123456789012345678901234567891'])(
    '%s is refused as a number, and exact on the way out',
    async (digits) => {
      expect((await bank.execute('echo', `{"number":${digits}}`)).body).toMatchObject({
        status: 422,
        errors: [{ path: 'number' }],
      })
      expect((await bank.execute('echo', { number: digits })).status).toBe(422)
      const { text, body } = await bank.execute('echo', { digits })
      const stored = await bank.get(`/executions/${body.execution_id}`)
      const listed = await bank.get('/executions?limit=1')
      const lookedUp = await bank.execute('balance', { account_id: await bank.account(digits) })
      for (const answer of [text, stored.text, listed.text]) expect(answer).toContain(`"exact":${digits}`)
      expect(lookedUp.text).toContain(`"balance":${digits}`)
      expect((await bank.get(`/executions/${lookedUp.body.execution_id}`)).text).toContain(`"balance":${digits}`)
    },
  )

  test('a numeric string is read as its number', async () => {
    expect((await bank.run('echo', { number: '19.99' })).output.number).toBe(19.99)
  })
})

test.each([
  ['malformed JSON', '{"text":', 400, 'malformed_json'],
  ['a wrong type', '{"number":null}', 422, 'invalid_input', 'number'],
  ['an unknown field', '{"txet":"a"}', 422, 'invalid_input', 'txet'],
  ['a repeated key', '{"text":"a","number":1,"text":"b"}', 422, 'invalid_input', 'text'],
  ['null', 'null', 422, 'invalid_input', ''],
  ['NUL', '{"text":"a\\u0000"}', 422, 'invalid_input', 'text'],
  ['a lone surrogate', '{"text":"\\ud800"}', 422, 'invalid_input', 'text'],
  ['deep nesting', `{"text":${'['.repeat(100_000)}`, 422, 'invalid_input'],
  ['a body over 4 MiB', `{"text":"${'x'.repeat(4 * 1024 * 1024)}"}`, 413, 'body_too_large'],
])('%s is refused with a problem, and nothing is queued', async (_, input, status, code, path) => {
  const count = () => bank.value('select count(*) from acta.action_executions')
  const before = await count()
  for (const verb of ['validate', 'execute']) {
    const answer = await bank.post(`/actions/echo/${verb}`, input)
    expect(answer).toMatchObject({ status, body: { status, code } })
    expect(answer.headers.get('content-type')).toContain('application/problem+json')
    if (path !== undefined) expect(answer.body.errors[0].path).toBe(path)
  }
  expect(await count()).toBe(before)
})

test('a body that is not JSON is refused, and no body is an empty input', async () => {
  expect((await bank.post('/actions/echo/execute', 'a=b', { 'content-type': 'text/plain' })).status).toBe(415)
  expect((await bank.execute('echo')).body.input).toEqual({})
})

test.each([
  '/executions?limit=0',
  '/executions?status=done',
  '/executions?staus=failed',
  '/executions?cursor=x',
  '/executions?action=%00',
  '/executions?created_after=yesterday',
  '/executions?created_after=0000-01-01T00:00:00Z',
  '/executions?input=%7B',
  '/executions/x?wait=61',
  '/states/%00',
  '/states/a/transitions?cursor=-1',
])('GET %s is 422', async (path) => {
  expect((await bank.get(path)).body).toMatchObject({ status: 422, code: 'invalid_input' })
})

test('a broken address gets a problem too', async () => {
  expect((await bank.get('/states/%zz')).body).toMatchObject({ status: 400, code: 'bad_request' })
  expect((await bank.get('/nowhere')).body).toMatchObject({ status: 404, code: 'not_found' })
  expect((await bank.get('/executions/not-an-id')).status).toBe(404)
})
