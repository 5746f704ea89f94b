import { randomUUID } from 'node:crypto'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { toStoredSchema } from '../../src/actions/schema/to-json-schema.ts'
import { UserError } from '../../src/base/user-error.ts'

const stored = (field, io = 'input') => toStoredSchema(z.object({ field }), io).properties.field

test.each([
  ['refine', z.string().refine(Boolean), 'preconditions'],
  ['superRefine', z.object({}).superRefine(() => {}), 'preconditions'],
  ['check', z.number().check(() => {}), 'preconditions'],
  ['a check on a wrapper', z.string().optional().check(z.minLength(2)), 'preconditions'],
  ['a property check', z.string().check(z.property('length', z.number())), 'preconditions'],
  ['trim', z.string().trim().optional(), '.trim()'],
  ['toLowerCase', z.email().toLowerCase(), '.toLowerCase()'],
  ['transform', z.string().transform(Number), '.transform()'],
  ['pipe', z.string().pipe(z.email()), '.pipe()'],
  ['preprocess', z.preprocess(String, z.string()), 'preprocess'],
  ['stringbool', z.stringbool(), 'codec'],
  ['coerce', z.coerce.number(), 'z.number()'],
  ['catch', z.int().catch(0), '.default()'],
  ['custom', z.custom(), 'preconditions'],
  ...['i', 'm', 's', 'y'].map((flag) => [`flag ${flag}`, z.string().regex(new RegExp('a', flag)), `"${flag}"`]),
  ['a random default', z.uuid().default(randomUUID), 'gen_random_uuid()'],
  ["today's date as default", z.iso.date().default(() => new Date().toISOString().slice(0, 10)), 'now()'],
  ['a coin as prefault', z.boolean().prefault(() => Math.random() < 2), 'frozen'],
  ['a default that does not fit', z.uuid().default(''), 'does not fit'],
  ['a default that is no JSON', z.any().default(new Date(0)), 'JSON value'],
  ['date', z.date(), 'z.iso.datetime()'],
  ['bigint', z.int64(), 'z.int()'],
  ['a bigint literal', z.literal(1n), 'JSON value'],
  ['set', z.set(z.string()), 'z.array()'],
  ['file', z.file(), 'z.base64()'],
  ['promise', z.promise(z.string()), 'promise'],
  ['undefined', z.union([z.string(), z.undefined()]), 'undefined'],
  ['jwt', z.jwt(), 'jwt'],
  ['a format by function', z.stringFormat('even', () => true), 'even'],
  ['httpUrl', z.httpUrl(), 'z.url().regex'],
  ['includes at a position', z.string().includes('a', { position: 2 }), '.regex()'],
  ['an infinite limit', z.number().max(Number.POSITIVE_INFINITY), 'Infinity'],
  ['numeric keys', z.record(z.int().min(5), z.string()), 'keys are text'],
  ['looseRecord', z.looseRecord(z.string().min(2), z.string()), 'z.record()'],
  ['a rule in meta', z.array(z.int()).meta({ uniqueItems: true }), 'uniqueItems'],
  [
    'an unmerged intersection',
    z
      .object({ a: z.int() })
      .describe('A')
      .and(z.object({ b: z.int() })),
    '.extend',
  ],
])('refuses %s, naming the field and the fix', (_, price, fix) => {
  const store = () => toStoredSchema(z.object({ items: z.array(z.object({ price }).nullable()) }), 'input')
  expect(store).toThrow(UserError)
  expect(store).toThrow('input.items.*.price: ')
  expect(store).toThrow(fix)
})

test.each([
  ['url', z.url()],
  ['a Unicode property', z.string().regex(/\p{L}/u)],
  ['a backreference', z.string().regex(/(a)\1/)],
  ['a word boundary', z.string().regex(/\ba/)],
  ['a long repeat', z.string().regex(/a{300}/)],
])('%s can be input, but PostgreSQL cannot check it in an output', (_, field) => {
  expect(stored(field).type).toBe('string')
  expect(() => stored(field, 'output')).toThrow('output.field: ')
})

test("the input's root must be an object", () => {
  for (const root of [z.string(), z.object({}).nullable(), z.union([z.object({ a: z.int() }), z.object({})])]) {
    expect(() => toStoredSchema(root, 'input')).toThrow('must be a z.object()')
  }
  expect(toStoredSchema(z.array(z.int()), 'output').type).toBe('array')
})

test('only plain objects are closed', () => {
  expect(stored(z.object({}).describe('x').optional()).additionalProperties).toBe(false)
  expect(stored(z.object({ a: z.int() }).and(z.object({ b: z.int() })))).toMatchObject({
    required: ['a', 'b'],
    additionalProperties: false,
  })
  expect(stored(z.looseObject({})).additionalProperties).toEqual({})
  expect(stored(z.object({}).catchall(z.string())).additionalProperties).toEqual({ type: 'string' })
  expect(stored(z.record(z.string(), z.string())).additionalProperties).toEqual({ type: 'string' })
})

test('meta stays, and a named schema is written in place', () => {
  const meta = { pg: 'order_status', description: 'Status', examples: ['a'], title: 'S', 'x-unit': 1 }
  const status = z.enum(['a']).meta({ id: 'Status', ...meta })
  expect(stored(status.default('a').readonly())).toEqual({ type: 'string', enum: ['a'], default: 'a', ...meta })
})

test('a later check does not hide the format', () => {
  expect(stored(z.uuid().startsWith('0')).format).toBe('uuid')
  expect(stored(z.url().regex(/^https/))).toEqual({ type: 'string', format: 'uri', pattern: '^https' })
})

test('a recursive root shows its fields, and is a valid 2020-12 schema', () => {
  const tree = z.object({
    get children() {
      return z.array(tree)
    },
  })
  for (const root of [tree, tree.describe('A tree'), z.lazy(() => tree), tree.meta({ id: 'Tree' })]) {
    const schema = toStoredSchema(root, 'input')
    expect(schema).toMatchObject({ type: 'object', required: ['children'], additionalProperties: false })
    const accepts = new Ajv2020().compile(schema)
    expect(accepts({ children: [{ children: [] }] })).toBe(true)
    expect(accepts({ children: [{ children: [], extra: 1 }] })).toBe(false)
  }
})

test('an output schema describes what SQL really gives', () => {
  const schema = toStoredSchema(z.object({ note: z.string().optional(), at: z.iso.datetime() }), 'output')
  const accepts = new Ajv2020({ validateFormats: false }).compile(schema)
  expect(accepts({ note: null, at: '2027-01-02T10:00:00.123456+00:00' })).toBe(true)
  expect(accepts({ at: null })).toBe(false)
})
