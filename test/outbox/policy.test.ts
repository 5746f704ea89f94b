import { expect, test } from 'vitest'
import { z } from 'zod'
import { backoffMs } from '../../src/db/lease.ts'
import { keepDeclared } from '../../src/executions/keep-declared.ts'
import { Breaker } from '../../src/outbox/breaker.ts'
import { readReplyBody } from '../../src/outbox/reply-body.ts'
import { judge } from '../../src/outbox/verdict.ts'

test.each([
  [1, 1000],
  [3, 2250],
  [5000, 3_600_000],
])('the wait after attempt %i is from %i ms', (attempt, least) => {
  expect(backoffMs(attempt, 1000)).toBeGreaterThanOrEqual(least)
  expect(backoffMs(attempt, 1000)).toBeLessThanOrEqual(least * 1.25)
})

test.each([
  ['9'.repeat(400), 86_400_000],
  ['Fri, 31 Dec 9999 23:59:59 GMT', 86_400_000],
  ['soon', 1],
  ['-5', 1],
])('Retry-After %# is bounded', (retryAfter, delay_ms) => {
  const answer = { reply: { status: 503 }, error: {}, retryAfter }
  expect(judge(answer, 1, { max_attempts: 2, backoff_ms: 1 })).toEqual({ status: 'pending', delay_ms })
})

test('a breaker opens, lets one through after a rest, and closes on a success', () => {
  const breaker = new Breaker()
  for (let n = 0; n < 19; n++) breaker.record(true, 0)
  expect(breaker.cap(0)).toBeUndefined()
  for (let n = 0; n < 40; n++) breaker.record(true, 0)
  expect([breaker.cap(999), breaker.cap(1250)]).toEqual([0, 1])
  breaker.record(true, 2000)
  expect([breaker.cap(3499), breaker.cap(3875)]).toEqual([0, 1])
  breaker.record(false, 4000)
  expect(breaker.cap(4000)).toBeUndefined()
})

test.each([
  ['a\0b', 'a\uFFFDb'],
  [[0x61, 0xff], 'a\uFFFD'],
  ['{"\\u0000": 12345678901234567891, "__proto__": {"a": 1}}', { '\uFFFD': '12345678901234567891' }],
  ['['.repeat(99) + ']'.repeat(99), '['.repeat(99) + ']'.repeat(99)],
])('reply %# is made storable', (sent, body) => {
  expect(readReplyBody(Buffer.from(sent))).toEqual(body)
})

test('undeclared fields are left out of unions too, and kept where any field is allowed', () => {
  const either = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('a'), a: z.int() }),
    z.object({ kind: z.literal('b'), b: z.int() }),
  ])
  const schema = z.toJSONSchema(z.object({ either: either.nullable(), loose: z.looseObject({}), any: z.unknown() }))
  const open = { loose: { x: [{ y: 1 }] }, any: { z: 1 } }
  expect(keepDeclared({ either: { kind: 'b', a: 1, b: 2 }, ...open, toString: 1 }, schema)).toEqual({
    either: { kind: 'b', b: 2 },
    ...open,
  })
})
