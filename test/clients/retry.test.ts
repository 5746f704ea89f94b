import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { createClient } from '../../src/client/index.ts'

const start = Date.parse('2030-01-01T00:00:00Z')

beforeEach(() => {
  vi.useFakeTimers({ now: start, toFake: ['setTimeout', 'clearTimeout', 'Date'] })
})
afterEach(() => {
  vi.useRealTimers()
})

const success = () => Response.json({ status: 'success', output: 'done' })
const refusal = (status, retryAfter) => () =>
  Response.json({ status, code: 'later', detail: 'Later.' }, { status, headers: { 'retry-after': retryAfter } })

/** Runs a call on a fake clock against these answers, of which the last repeats. */
async function call(answers, options = {}) {
  const sent = []
  async function fetch(request) {
    sent.push({ at: Date.now() - start, key: request.headers.get('idempotency-key'), body: await request.text() })
    return (answers[sent.length - 1] ?? answers.at(-1))()
  }
  let outcome
  const keep = (value) => {
    outcome = value
  }
  createClient({ url: 'http://127.0.0.1', key: 'key', fetch, ...options })
    .run('deposit', { amount: 5 })
    .then(keep, keep)
  while (!outcome) await vi.advanceTimersToNextTimerAsync()
  return { outcome, sent }
}

test.each([
  [429, '7'],
  [503, '7'],
  [503, new Date(start + 7000).toUTCString()],
])('repeats the same call after a %i with Retry-After: %s', async (status, retryAfter) => {
  const { outcome, sent } = await call([refusal(status, retryAfter), success])
  expect(outcome).toBe('done')
  const first = { at: 0, key: expect.stringMatching(/^\w{32}$/), body: '{"amount":5}' }
  expect(sent).toEqual([first, { ...sent[0], at: expect.any(Number) }])
  expect(sent[1].at).toBeGreaterThanOrEqual(7000)
  expect(sent[1].at).toBeLessThanOrEqual(7250)
})

test.each([
  ['only 429s', [refusal(429, '1')], 'RefusedError', 6],
  ['only 503s', [refusal(503, 'soon')], 'OutcomeUnknownError', 6],
  ['a 503, then 429s', [refusal(503, '1'), refusal(429, '1')], 'OutcomeUnknownError', 6],
  ['a Retry-After of over a minute', [refusal(429, '61')], 'RefusedError', 1],
])('gives up after %s', async (_, answers, name, attempts) => {
  const { outcome, sent } = await call(answers)
  expect(outcome.name).toBe(name)
  expect(sent).toHaveLength(attempts)
})

test.each([undefined, '', 'localhost:3000', '127.0.0.1:3000'])('refuses the url %s before any call', (url) => {
  expect(() => createClient({ url, key: 'key' })).toThrow('url must start with http:// or https://')
})

test.each([Number.NaN, -1, 1.5])('refuses %s retries', (retries) => {
  expect(() => createClient({ url: 'http://127.0.0.1', key: 'key', retries })).toThrow('retries must be')
})
