import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { createInputCheck } from '../../src/actions/schema/check-input.ts'
import { toStoredSchema } from '../../src/actions/schema/to-json-schema.ts'
import { samples } from './schema-samples.ts'

const checkOf = (schema) => createInputCheck(JSON.parse(JSON.stringify(toStoredSchema(schema, 'input'))))

function outcome(check, value) {
  try {
    return { data: check(value) }
  } catch (error) {
    if (error.code !== 'invalid_input') throw error
    return { issues: error.errors.map(({ path, message }) => `${path}: ${message}`) }
  }
}

const read = (a, value) => checkOf(z.object({ a }))({ a: value }).a
const issues = (a, value) => outcome(checkOf(z.object({ a })), { a: value }).issues

const payment = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('card'), last4: z.string().length(4), save: z.boolean().default(false) }),
  z.object({ kind: z.literal('cash'), amount: z.number(), currency: z.string().default('EUR') }),
])

test('agrees with Zod on what is valid, and on the result', () => {
  const seen = { valid: 0, invalid: 0 }
  const agrees = ([schema, values]) => {
    const check = checkOf(schema)
    for (const value of values) {
      const byZod = schema.safeParse(value)
      const { data, issues } = outcome(check, value)
      seen[byZod.success ? 'valid' : 'invalid']++
      if (byZod.success) expect(data).toEqual(byZod.data)
      else if (issues) expect(issues.join()).toMatch(/^field/)
      else {
        // Only reading a numeric string as its number may mend an input.
        expect(JSON.stringify(value)).toMatch(/"-?\d[\d.]*"/)
        expect(schema.parse(data)).toEqual(data)
      }
    }
  }
  fc.assert(fc.property(samples('input'), agrees), { seed: 2027, numRuns: 400 })
  expect(Math.min(seen.valid, seen.invalid)).toBeGreaterThan(1500)
})

test.each([
  [z.int(), 1.5, 'a: Expected an integer, got 1.5.'],
  [z.int().min(1), '0', 'a: Expected at least 1, got "0".'],
  [z.number().multipleOf(0.01), 1.005, 'a: Expected a multiple of 0.01, got 1.005.'],
  [z.string(), 3, 'a: Expected a string, got 3.'],
  [z.boolean(), 'true', 'a: Expected true or false, got "true".'],
  [z.enum(['x', 'y']).nullable(), 'z', 'a: Expected one of "x", "y", got "z".'],
  [z.union([z.literal('x'), z.literal('y')]), 'z', 'a: Expected one of "x", "y", got "z".'],
  [z.union([z.uuid(), z.email()]), 'z', 'a: Expected a UUID or an email address, got "z".'],
  [z.uuid().nullable(), 5, 'a: Expected a UUID or null, got 5.'],
  [z.iso.date(), 'today', 'a: Expected a date, such as 2030-01-31, got "today".'],
  [z.url(), ' https://example.com', expect.stringContaining('absolute URL')],
  [z.string().regex(/^#W\d+$/), 'W1', 'a: Expected text that matches /^#W\\d+$/, got "W1".'],
  [z.array(z.int()).min(1), [], 'a: Expected at least 1 item, got an array of 0 items.'],
  [z.object({ b: z.int() }).nullable(), {}, 'a.b: Required. Expected an integer.'],
  [z.object({ constructor: z.string() }), {}, 'a.constructor: Required. Expected a string.'],
  [z.object({ id: z.int(), note: z.string() }).partial(), { notes: '' }, expect.stringMatching(/^a.notes: .*"note"/)],
  [z.object({}), { toString: 1 }, 'a.toString: Unknown field. None is expected.'],
  [z.partialRecord(z.enum(['x']), z.int()), { y: 1 }, 'a.y: Not an allowed key. Expected "x".'],
  [payment, { kind: 'check' }, 'a.kind: Expected one of "card", "cash", got "check".'],
  [payment, { amount: 1 }, 'a.kind: Expected one of "card", "cash", got nothing.'],
  [payment.nullable(), { kind: 'cash', amount: true }, 'a.amount: Expected a number, got true.'],
  [z.union([z.object({ b: z.int() }), z.object({ c: z.int() })]), { c: 'x' }, 'a.c: Expected an integer, got "x".'],
])('says what to send instead (%#)', (schema, value, issue) => {
  expect(issues(schema, value)).toEqual([issue])
})

test.each([[undefined], [null], [[]], ['x']])('%j is no input', (value) => {
  expect(outcome(checkOf(z.object({})), value).issues).toEqual([expect.stringContaining(': Expected an object')])
})

test('a numeric string is read where a number is declared', () => {
  expect(read(z.int(), '300')).toBe(300)
  expect(read(z.array(z.number().multipleOf(0.01).nullable()), ['19.99', '19.90', null])).toEqual([19.99, 19.9, null])
  expect(read(z.literal([1, 2]), '2')).toBe(2)
  expect(read(z.union([z.uuid(), z.int()]), '3')).toBe(3)
  expect(read(payment, { kind: 'cash', amount: '5' })).toEqual({ kind: 'cash', amount: 5, currency: 'EUR' })
})

test.each([
  '',
  ' 3',
  '3\n',
  '0x10',
  '007',
  '+1',
  '1,5',
  'NaN',
  'Infinity',
  '1e400',
  '9007199254740993',
  null,
  true,
  [[3]],
])('%j is never read as a number', (value) => {
  expect(issues(z.number(), value)).toEqual([expect.stringContaining('a: Expected a number')])
})

test('an acceptable string stays, also while its neighbour is read as a number', () => {
  const schema = z.object({
    n: z.int(),
    either: z.union([z.int(), z.string().max(3)]),
    nested: z.union([z.object({ v: z.int() }), z.object({ v: z.string() })]),
  })
  expect(read(schema, { n: '1', either: '2', nested: { v: '3' } })).toEqual({ n: 1, either: '2', nested: { v: '3' } })
})

test('defaults come from the branch that matched, and are never shared', () => {
  const check = checkOf(
    z.object({
      tags: z.array(z.string()).default(() => []),
      options: z.object({ fast: z.boolean().default(true) }).prefault({}),
      payments: z.array(payment.nullable()),
      plain: z.union([z.object({ b: z.int(), x: z.int().default(1) }), z.object({ y: z.int().default(2) })]),
    }),
  )
  const input = { payments: [null, { kind: 'card', last4: '1234' }], plain: {} }
  const before = structuredClone(input)
  check(input).tags.push('changed')
  expect(check(input)).toEqual({
    tags: [],
    options: { fast: true },
    payments: [null, { kind: 'card', last4: '1234', save: false }],
    plain: { y: 2 },
  })
  expect(input).toEqual(before)
})

test('a huge bad input gets 20 issues', () => {
  expect(issues(z.array(z.int()), Array(1e6).fill(null))).toHaveLength(20)
  expect(issues(z.object({}), Object.fromEntries(Array.from({ length: 1e5 }, (_, n) => [n, n])))).toHaveLength(20)
})

test('megabytes of text are checked to the end', () => {
  const text = 'QUJD'.repeat(1e6)
  expect(read(z.base64(), text)).toHaveLength(4e6)
  expect(issues(z.string().endsWith('.pdf'), text)[0].length).toBeLessThan(200)
  expect(issues(z.email(), 'a.'.repeat(2e6))).toHaveLength(1)
  expect(issues(z.string().regex(/^(?:(a)|(b))*$/), `${'a'.repeat(4e6)}!`)).toHaveLength(1)
})

test('a fault deep in a recursive union is found without trying every combination', () => {
  const node = z.lazy(() => z.union([z.object({ all: z.array(node) }), z.object({ all: z.array(node), n: z.int() })]))
  let value = { all: [true] }
  for (let level = 0; level < 30; level++) value = { all: [value] }
  expect(issues(node, value)).toEqual([`a${'.all.0'.repeat(31)}: Expected an object, got true.`])
})
