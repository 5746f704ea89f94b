import * as fc from 'fast-check'
import pg from 'pg'
import { afterAll, expect, test } from 'vitest'
import { z } from 'zod'
import { compileOutputCheck } from '../../src/actions/schema/output-check.ts'
import { toStoredSchema } from '../../src/actions/schema/to-json-schema.ts'
import { roleNames } from '../../src/db/roles.ts'
import { createTestDatabase } from '../support/database.ts'
import { samples } from './schema-samples.ts'

const database = await createTestDatabase()
const client = new pg.Client(database.superuserUrl)
await client.connect()
await client.query(`set role ${roleNames(database.name).action_role}`)

afterAll(async () => {
  await client.end()
  await database.drop()
})

const compile = (schema, value) => compileOutputCheck(toStoredSchema(schema, 'output'), value)

async function mismatches(schema, values) {
  const text = `select ${compile(schema, 'output')} as mismatch from jsonb_array_elements($1) as output`
  return (await client.query(text, [JSON.stringify(values)])).rows.map((row) => row.mismatch)
}

const mismatchOf = async (schema, value) => (await client.query(`select ${compile(schema, value)} as m`)).rows[0].m

test('agrees with Zod on what is valid', async () => {
  const seen = { valid: 0, invalid: 0 }
  const agrees = async ([schema, values]) => {
    for (const [at, mismatch] of (await mismatches(schema, values)).entries()) {
      const { success } = schema.safeParse(values[at])
      seen[success ? 'valid' : 'invalid']++
      expect(mismatch, JSON.stringify(values[at])).toEqual(success ? null : expect.stringMatching(/^output\.field/))
    }
  }
  await fc.assert(fc.asyncProperty(samples('output'), agrees), { seed: 2027, numRuns: 300 })
  expect(Math.min(seen.valid, seen.invalid)).toBeGreaterThan(1000)
})

const tree = z.object({
  id: z.int(),
  get children() {
    return z.array(tree)
  },
})
const result = z.discriminatedUnion('ok', [
  z.object({ ok: z.literal(true), id: z.int() }),
  z.object({ ok: z.literal(false) }),
])

test.each([
  [z.object({ id: z.int() }), { id: '1' }, 'output.id: expected an integer, got string'],
  [z.object({ id: z.int() }), { id: null }, 'output.id: expected an integer, got null'],
  [z.object({ id: z.int() }), {}, 'output.id: missing'],
  [z.object({ id: z.int() }), { id: 1, secret: 1 }, 'output.secret: not in the schema'],
  [z.object({ id: z.int() }), [], 'output: expected an object, got array'],
  [z.object({ note: z.string().optional() }), { note: null }, null],
  [z.object({ note: z.string().optional() }), { note: 1 }, 'output.note: expected a string or null, got number'],
  [z.array(z.object({ n: z.int().min(1) })), [{ n: 1 }, { n: 0 }], 'output.1.n: expected at least 1'],
  [z.record(z.string().max(1), z.int()), { ab: 1 }, 'output.ab (the key): expected at most 1 character'],
  [z.enum(['a', 'b']), 'c', 'output: expected one of "a", "b"'],
  [result, { ok: true }, 'output.id: missing'],
  [result, { ok: 1 }, 'output.ok: expected one of true, false'],
  [tree, { id: 1, children: [{ id: 2, children: [{ id: 3 }] }] }, 'output.children.0.children.0.children: missing'],
  [z.object({ "'); $$ \\ $1": z.int() }), {}, "output.'); $$ \\ $1: missing"],
  [z.unknown(), 1, null],
])('names the path and the mismatch (%#)', async (schema, value, mismatch) => {
  expect(await mismatches(schema, [value])).toEqual([mismatch])
})

test("PostgreSQL's own values fit their Zod types", async () => {
  const schema = z.object({
    zoned: z.iso.datetime(),
    local: z.iso.datetime(),
    day: z.iso.date(),
    id: z.uuid(),
    price: z.number().multipleOf(0.01),
    whole: z.int(),
    huge: z.number(),
  })
  const row = `select now() as zoned, localtimestamp as local, current_date as day, gen_random_uuid() as id,
    19.990 as price, 3.00 as whole, 1e400 as huge`
  expect(await mismatchOf(schema, `select to_jsonb(r) from (${row}) r`)).toBeNull()
  expect(await mismatchOf(z.iso.datetime(), 'to_jsonb(current_date)')).toMatch('expected a date and time')
})

test('SQL NULL is read as null', async () => {
  expect(await mismatchOf(z.object({}), 'null')).toBe('output: expected an object, got null')
  expect(await mismatchOf(z.object({}).nullable(), 'null')).toBeNull()
})

test('runs in PL/pgSQL beside variables of any name', async () => {
  const check = compile(z.object({ rows: z.array(z.record(z.string(), z.int())), tree }), 'value')
  const body = `declare item int; key int; place int; fault int;
    value jsonb := '{"rows": [{"a": 1}], "tree": {"id": 1, "children": [5]}}'; begin raise '%', ${check}; end`
  await expect(client.query(`do ${pg.escapeLiteral(body)}`)).rejects.toThrow('output.tree.children.0: expected an obj')
})
