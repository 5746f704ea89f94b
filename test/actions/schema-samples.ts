import * as fc from 'fast-check'
import { z } from 'zod'

// Random schemas, each with values that fit it or nearly do, to compare Acta's checks with Zod's.

const spelled = (letters, maxLength = 6) => fc.string({ unit: fc.constantFrom(...letters), maxLength })
const nearly = (...samples) =>
  fc.oneof(
    fc.constantFrom(...samples),
    fc.tuple(fc.constantFrom(...samples), fc.nat(40), spelled('09aZ:-.=/@_', 2)).map(([sample, at, edit]) => {
      const cut = at % (sample.length + 1)
      return sample.slice(0, cut) + edit + sample.slice(cut + 1)
    }),
  )
const money = fc.tuple(fc.integer({ min: -1e3, max: 1e9 }), fc.constantFrom(100, 1000)).map(([n, unit]) => n / unit)
const small = fc.integer({ min: -4, max: 24 }).map((n) => n / 2)

const portable = [
  [z.string().regex(/^.{3}$/), spelled('a😀', 3)],
  [z.string().min(2).max(3), spelled('a😀é\n')],
  [z.string().length(2), spelled('a😀', 3)],
  [z.string().regex(/^.{2}$/u), spelled('a😀\n\r\u2028', 3)],
  [z.string().regex(/^\d-[\w-.]+?$/), nearly('1-a.', '٣-a', '1-é', '1-a\n')],
  [z.string().regex(/^(?<x>[^\s\D]|\S\s)(?!a)[\W]?$/), spelled("1a \u00a0\u0085'\\", 3)],
  [z.string().startsWith("a'").endsWith('$.').includes('\\'), nearly("a'\\$.", "a'\n\\\n$.")],
  [z.string().lowercase(), spelled('aAÉ', 2)],
  [z.templateLiteral(['id-', z.int()]), nearly('id-12')],
  [z.uuid(), nearly('6ba7b810-9dad-41d1-80b4-00c04fd430c8')],
  [z.email(), nearly("o'a.b@example.com")],
  [z.iso.date(), nearly('2024-02-29', '2023-02-29')],
  [z.iso.time(), nearly('10:00:00.5', '23:59')],
  [z.iso.duration(), nearly('P1DT2H', 'P1W')],
  [z.ipv4(), nearly('192.0.2.255')],
  [z.hostname(), nearly('a-b.example.com')],
  [z.number().nonnegative().multipleOf(0.01), money],
  [z.number().gt(0).lt(10).multipleOf(2).multipleOf(3), small],
  [z.int().min(1).max(9), small],
  [z.int32(), fc.constantFrom(2 ** 31, 2 ** 31 - 1, 1.5)],
  [z.int(), fc.constantFrom(2 ** 53, 2 ** 53 - 1, 1e21)],
  // No near-multiples: Zod's multipleOf forgives a double's rounding, and PostgreSQL's numeric has none to forgive.
  [z.float64(), fc.constantFrom(-6e300, 6e21, 1e-7, 0.3)],
  [z.boolean(), fc.boolean()],
  [z.enum(['a', "b'"]), fc.constantFrom('a', "b'", 'c')],
  [z.literal([1, 'a', null, true]), fc.constantFrom(1, 2, 'a', true, false)],
  [z.json(), fc.constantFrom({ a: [1, null] }, [])],
  [z.never(), fc.constant(1)],
]

const inputOnly = [
  [z.string().regex(/^\p{L}+$/u), spelled('aé订1p{L}', 2)],
  [z.emoji(), spelled('😀1a', 2)],
  [z.url().startsWith('h'), nearly('https://例え.jp/a', 'http://a', 'h:')],
  [z.iso.datetime(), nearly('2027-01-02T10:00:00Z', '2027-01-02T10:00:00+01:00', '2016-12-31T23:59:60Z')],
  [z.iso.datetime({ offset: true, local: true }), nearly('2027-01-02T10:00', '2027-01-02T10:00:00+01:00')],
  [z.ipv6(), nearly('::1', '::ffff:192.0.2.1')],
  [z.cidrv6(), nearly('2001:db8::/32')],
  [z.base64(), nearly('YQ==', 'YWJj')],
  [z.base64url(), nearly('YQ', 'YW-_')],
  [z.iban(), nearly('DE89370400440532013000')],
  [z.creditCard(), nearly('4111 1111 1111 1111')],
  [z.strictObject({ n: z.int().default(7), m: z.int().default(1).nullable() }), fc.constantFrom({}, { n: 1, m: null })],
]

const stray = fc.constantFrom(null, 'x', 3, false, [], {})
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true })
const all = (fields) => fc.record(fields, { noNullPrototype: true })

const combinations = [
  ([a, x]) => [a.nullable(), x],
  ([a, x]) => [z.array(a).min(1).max(2), fc.array(x, { maxLength: 3 })],
  ([a, x], [b, y]) => [z.tuple([a], b), fc.oneof(fc.tuple(x), fc.tuple(x, y, y))],
  ([a, x], [b, y]) => [z.tuple([a, b]), fc.oneof(fc.tuple(x), fc.tuple(x, y), fc.tuple(x, y, y))],
  ([a, x], [b, y]) => [z.union([a, b]), fc.oneof(x, y)],
  ([a, x], [b, y]) => [z.xor([a, b]), fc.oneof(x, y)],
  ([a, x], [b, y]) => [
    z.strictObject({ a, "b'": b.nullish() }),
    fc.oneof(all({ a: x }), some({ a: x, "b'": y, c: y })),
  ],
  ([a, x], [b, y]) => [z.object({ a }).catchall(b), some({ a: x, c: y })],
  ([a, x]) => [z.record(z.string().max(1), a), some({ a: x, bb: x })],
  ([a, x]) => [z.record(z.enum(['a', 'b']), a), some({ a: x, b: x })],
  ([a, x], [b, y]) => [
    z.discriminatedUnion('kind', [
      z.strictObject({ kind: z.literal('a'), value: a }),
      z.strictObject({ kind: z.enum(['b', 'c']), value: b }),
    ]),
    all({ kind: fc.constantFrom('a', 'b', 'd'), value: fc.oneof(x, y) }),
  ],
  ([a, x], [b, y]) => {
    const node = z.lazy(() => z.union([z.strictObject({ a }), z.strictObject({ a: b, not: node })]))
    return [node, fc.oneof(all({ a: x }), all({ a: y, not: all({ a: x }) }))]
  },
  ([a, x]) => {
    const chain = z.strictObject({ a, next: z.lazy(() => chain).nullable() })
    return [chain, all({ a: x, next: all({ a: x, next: fc.constant(null) }) })]
  },
]

/** Gives `[schema, values]`, where the schema is an object of one `field`. */
export function samples(io) {
  const leaves = fc
    .constantFrom(...portable, ...(io === 'input' ? inputOnly : []))
    .map(([schema, values]) => [schema, fc.oneof({ arbitrary: values, weight: 9 }, { arbitrary: stray, weight: 1 })])
  const combine = (parts) => fc.tuple(fc.constantFrom(...combinations), parts, parts).map(([make, a, b]) => make(a, b))
  return fc
    .oneof(leaves, combine(leaves), combine(fc.oneof(leaves, combine(leaves))))
    .chain(([field, value]) =>
      fc.tuple(
        fc.constant(z.strictObject({ field })),
        fc.array(all({ field: value }), { minLength: 20, maxLength: 20 }),
      ),
    )
}
