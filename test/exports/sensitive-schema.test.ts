import { expect, test } from 'vitest'
import { z } from 'zod'
import { masked, Secrets } from '../../src/actions/schema/secrets.ts'
import { toStoredSchema } from '../../src/actions/schema/to-json-schema.ts'
import { hasSensitiveField, maskBySchema } from '../../src/actions/sensitive.ts'
import { ExactNumber } from '../../src/base/json.ts'
import { FaultLog } from '../../src/base/log.ts'

const mark = (schema) => schema.meta({ sensitive: true })
const secret = mark(z.string())
const tree = z.object({
  pin: secret,
  get children() {
    return z.array(tree)
  },
})
const either = z.discriminatedUnion('by', [
  z.object({ by: z.literal('card'), number: secret }),
  z.object({ by: z.literal('cash'), till: z.int() }),
])

const cases = {
  'a field': [secret, 'a', masked],
  'a mark inside optional': [secret.optional(), 'a', masked],
  'a mark outside optional': [mark(z.string().optional()), 'a', masked],
  nullable: [secret.nullable(), 'a', masked],
  'a mark outside nullable': [mark(z.string().nullable()), 'a', masked],
  null: [secret.nullable(), null, null],
  default: [secret.default('x'), 'a', masked],
  readonly: [secret.readonly(), 'a', masked],
  'a check after the mark': [secret.min(1).max(9), 'a', masked],
  'a description after the mark': [secret.describe('A PIN.'), 'a', masked],
  'other meta after the mark': [secret.meta({ title: 'PIN' }), 'a', masked],
  'a named schema': [z.string().meta({ id: 'Pin', sensitive: true }), 'a', masked],
  lazy: [z.lazy(() => secret), 'a', masked],
  'a whole object': [mark(z.object({ a: z.int() })), { a: 1 }, masked],
  'a picked field': [z.object({ a: secret, b: z.int() }).pick({ a: true }).partial(), { a: 'a' }, { a: masked }],
  items: [z.array(secret), ['a', 'b'], [masked, masked]],
  'a tuple': [z.tuple([z.int(), secret], z.int()), [1, 'a', 2], [1, masked, 2]],
  'the values of a record': [z.record(z.string(), secret), { constructor: 'a' }, { constructor: masked }],
  'the values of an enum record': [z.record(z.enum(['k']), secret), { k: 'a' }, { k: masked }],
  'the keys of a record': [z.record(secret, z.int()), { a: 1 }, masked],
  catchall: [z.object({ a: z.int() }).catchall(secret), { a: 1, b: 'b' }, { a: 1, b: masked }],
  'a union of plain types': [z.union([z.int(), secret]), 'a', masked],
  'a branch': [either, { by: 'card', number: 'a' }, { by: 'card', number: masked }],
  'the other branch': [either, { by: 'cash', till: 1 }, { by: 'cash', till: 1 }],
  'a plain branch beside an object': [z.union([z.enum(['none']), tree]), 'none', 'none'],
  'an intersection': [z.object({ a: secret }).and(z.object({ b: z.int() })), { a: 'a', b: 1 }, { a: masked, b: 1 }],
  recursion: [
    tree,
    { pin: 'a', children: [{ pin: 'b', children: [] }] },
    { pin: masked, children: [{ pin: masked, children: [] }] },
  ],
  'an exact number': [mark(z.number()), new ExactNumber('1.00000000000000000001'), masked],
  'any JSON': [mark(z.json()), { a: [1] }, masked],
  unknown: [mark(z.unknown()), { a: [1] }, masked],
}

for (const io of ['input', 'output']) {
  test.each(Object.entries(cases))(`${io}: %s`, (_, [field, value, shown]) => {
    const schema = toStoredSchema(z.object({ field, plain: z.string() }), io)
    for (const strict of [false, true]) {
      expect(maskBySchema({ field: value, plain: 'p' }, schema, { strict })).toEqual({ field: shown, plain: 'p' })
    }
  })
}

test('a schema with no mark gives back the very value', () => {
  const schema = toStoredSchema(z.object({ sensitive: z.boolean(), any: z.json() }), 'input')
  const value = { sensitive: true, any: {} }
  expect(hasSensitiveField(schema)).toBe(false)
  expect(maskBySchema(value, schema)).toBe(value)
})

test('what does not fit may be meant for a sensitive field', () => {
  const schema = toStoredSchema(z.object({ card: z.object({ number: secret }), n: z.int() }), 'input')
  expect(maskBySchema({ card: '4111', crad: '4111', n: 1 }, schema, { strict: true })).toEqual({
    card: masked,
    crad: masked,
    n: 1,
  })
})

test.each([
  [['4111'], 'x4111y 4111', `x${masked}y ${masked}`],
  [['abcd', 'cdefg'], '-abcdefg-', `-${masked}-`],
  [['abcd', 'abcdef'], 'abcdef abcd', `${masked} ${masked}`],
  [['ABCD'], 'İİ abcd.', `İİ ${masked}.`],
  [['123'], 'cvv 123, order 91234', `cvv ${masked}, order 91234`],
  [[4111], [4111, '4111', 41110], [masked, masked, 41110]],
  [['a.*b('], 'a.*b( axxb(', `${masked} axxb(`],
  [['4111'], { 4111: 1 }, { [`${masked} 0`]: 1 }],
  [
    ['', true],
    ['', true, 'text'],
    ['', true, 'text'],
  ],
])('copies of %j in %j', (values, copy, shown) => {
  const secrets = new Secrets()
  secrets.add(values)
  expect(secrets.hide(copy)).toEqual(shown)
})

test('the log leaves out an error message that can quote data', () => {
  const lines = []
  const faults = new FaultLog({ warn: (fields) => lines.push(fields) })
  faults.report('a', Object.assign(new Error('invalid input syntax for type integer: "4111x"'), { code: '22P02' }))
  faults.report('b', Object.assign(new Error('Card 4111 is blocked'), { code: 'P0001' }))
  faults.report('c', Object.assign(new Error('too many connections'), { code: '53300' }))
  expect(JSON.stringify(lines)).not.toContain('4111')
  expect(lines).toMatchObject([{ code: '22P02' }, { code: 'P0001' }, { cause: 'too many connections' }])
})
