// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are the source of actions
import { expect, test } from 'vitest'
import { useProject } from './deploy-support.ts'

const project = useProject(`
  create type mood as enum ('good', 'bad');
  create domain short_code as varchar(3);
  create domain positive as integer not null check (value > 0);
  create table notes (id serial primary key, body text, mood mood, extra jsonb)`)

const echo = (schema, expression = '${input.x}') =>
  project.define(`input: z.object({ x: ${schema} }),
    effect: ({ input }) => ({ type: sql\`pg_typeof(${expression})::text\`, text: sql\`${expression}::text\` })`)

test.each([
  ['z.string()', " it's \\ $1 $$ ", 'text', " it's \\ $1 $$ "],
  ['z.enum(["a", "b"])', 'a', 'text', 'a'],
  ['z.uuid()', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', 'uuid', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'],
  ['z.int32().min(0)', 7, 'integer', '7'],
  ['z.int().min(0).max(9)', 7, 'bigint', '7'],
  ['z.number().int()', 7, 'bigint', '7'],
  ['z.literal([1, 2])', 2, 'bigint', '2'],
  ['z.number()', 0.1, 'numeric', '0.1'],
  ['z.boolean()', false, 'boolean', 'false'],
  ['z.iso.date()', '2024-02-29', 'date', '2024-02-29'],
  ['z.array(z.string())', ['a,b', 'NULL', ''], 'text[]', '{"a,b","NULL",""}'],
  ['z.array(z.int().nullable())', [3, null, 1], 'bigint[]', '{3,NULL,1}'],
  ['z.array(z.int())', [], 'bigint[]', '{}'],
  ['z.array(z.int()).optional()', undefined, 'bigint[]', null],
  ['z.array(z.int()).nullable()', null, 'bigint[]', null],
  ['z.array(z.array(z.int()))', [[1], []], 'jsonb', '[[1], []]'],
  ['z.object({ a: z.int() })', { a: 1 }, 'jsonb', '{"a": 1}'],
  ['z.object({ a: z.int() }).nullable()', null, 'jsonb', null],
  ['z.json()', null, 'jsonb', 'null'],
  ['z.union([z.string(), z.number()])', '1', 'jsonb', '"1"'],
  ['z.string().optional()', undefined, 'text', null],
  ['z.string().nullable()', null, 'text', null],
  ['z.int().default(4)', undefined, 'bigint', '4'],
  ['z.string().meta({ pg: "mood" }).optional()', 'good', 'mood', 'good'],
  ['z.array(z.string().meta({ pg: "mood" }))', ['bad'], 'mood[]', '{bad}'],
  ['z.array(z.string()).meta({ pg: "varchar(2)[]" })', ['abcd'], 'character varying[]', '{abcd}'],
  ['z.string().meta({ pg: "char" })', 'abcd', 'character', 'abcd'],
  ['z.string().meta({ pg: "short_code" })', 'abcd', 'character varying', 'abcd'],
  ['z.number().meta({ pg: "numeric(5,1)" })', 1.256, 'numeric', '1.256'],
  ['z.int().meta({ pg: "positive" })', 5, 'integer', '5'],
  ['z.array(z.int()).meta({ pg: "jsonb" })', [1], 'jsonb', '[1]'],
])('%s with %j reaches SQL as %s', async (schema, x, type, text) => {
  expect(await (await echo(schema)).output({ x })).toEqual({ type, text })
})

test('a number keeps every digit', async () => {
  const digits = '12345678901234567890.12345678901234567891'
  expect((await (await echo('z.number()')).output(`{"x": ${digits}}`)).text).toBe(digits)
})

test('a value that its type cannot hold fails, and is not rounded', async () => {
  await expect((await echo('z.number().meta({ pg: "integer" })'))({ x: 1.5 })).rejects.toThrow('invalid input syntax')
  await expect((await echo('z.int().meta({ pg: "positive" })'))({ x: -1 })).rejects.toThrow('violates check')
  const time = await echo('z.iso.datetime()')
  expect((await time.output({ x: '2024-01-01T00:00:00.123456000Z' })).type).toBe('timestamp with time zone')
  await expect(time({ x: '2024-01-01T00:00:00.1234567Z' })).rejects.toThrow('finer than a microsecond')
})

test('nested fields, items and lengths are typed', async () => {
  const call = await project.define(`
    input: z.object({
      to: z.object({ zip: z.int(), as: z.string(), "it's": z.string() }).optional(),
      tags: z.array(z.string()),
      lines: z.array(z.object({ count: z.int() })),
      pay: z.discriminatedUnion('by', [z.object({ by: z.literal('card'), fee: z.number() }), z.object({ by: z.literal('cash') })]),
      at: z.iso.datetime(),
    }),
    effect: ({ input }) => [
      sql\`\${input.to.zip} + 1\`, input.to.as, input.to["it's"], input.tags[1], input.tags.length, input.lines.length,
      sql\`\${input.lines[0].count} * 2\`, input.pay.by, input.pay.fee, input.at,
    ]`)
  const input = { tags: ['a', 'b'], lines: [{ count: 4 }], pay: { by: 'cash' }, at: '2024-01-01T00:00:00Z' }
  const rest = ['b', 2, 1, 8, 'cash', null, input.at]
  expect(await call.output({ ...input, to: { zip: 1, as: 'x', "it's": 'y' } })).toEqual([2, 'x', 'y', ...rest])
  expect(await call.output(input)).toEqual([null, null, null, ...rest])
})

test('the caller and the execution are placeholders', async () => {
  const call = await project.define(`effect: ({ caller, execution }) => ({
    ...caller, region: sql\`upper(\${caller.claims.region})\`, id: sql\`pg_typeof(\${execution.id})::text\` })`)
  const ids = { agent_id: 'agent-1', tenant_id: 'tenant-1', id: 'uuid' }
  expect(await call.output({}, { claims: { region: 'eu' } })).toEqual({
    ...ids,
    claims: { region: 'eu' },
    region: 'EU',
  })
  expect(await call.output({})).toEqual({ ...ids, claims: null, region: null })
})

test("text has the database's collation, whatever that of the engine's arguments", async () => {
  const call = await project.define(`input: z.object({ x: z.string() }),
    effect: ({ input, caller }) => [input.x, caller.agent_id].map((text) => sql\`collation for (\${text})\`)`)
  const [{ output }] = await project.query(
    `select (acta_actions.dispatch($1, 'run', '{"x": "a"}', 't' collate "C", 'a' collate "C", null, null, null, null, null)).output`,
    [(await project.stored(call.action)).action_id],
  )
  expect(output).toEqual(['"default"', '"default"'])
})

test('constants become literals that stay data', async () => {
  const nasty = "'); drop table notes; -- \\ $$ $1\n"
  const call = await project.define(`effect: ({ db, step }) => ({
    row: step.one(db.insertInto('notes').values({ body: ${JSON.stringify(nasty)}, mood: 'good', extra: { a: [1, "'"] } })
      .returning(['body', 'mood', 'extra'])),
    sum: sql\`1 -\${-2} + \${0.5} + \${3n}\`,
    list: sql\`\${['a"b', 'c\\\\d', null]}::text[]\`,
    days: sql\`interval '\${3} days'::text\`,
    plain: [null, true, 'text', sql\`'literal'\`, {}, []],
  })`)
  expect(await call.output()).toEqual({
    row: { body: nasty, mood: 'good', extra: { a: [1, "'"] } },
    sum: 6.5,
    list: ['a"b', 'c\\d', null],
    days: '3 days',
    plain: [null, true, 'text', 'literal', {}, []],
  })
})

test('in takes a list', async () => {
  const call = await project.define(`input: z.object({ ids: z.array(z.int()) }),
    effect: ({ input, db, step }) => [
      sql\`1 in (\${input.ids})\`, sql\`1 not in \${input.ids}\`, sql\`1 in (\${[1, 2]})\`,
      step.many(db.selectFrom(sql\`generate_series(1, 3)\`.as('n')).select('n').where('n', 'in', input.ids)),
    ]`)
  expect(await call.output({ ids: [1, 3] })).toEqual([true, false, true, [{ n: 1 }, { n: 3 }]])
  expect(await call.output({ ids: [] })).toEqual([false, true, true, []])
})
