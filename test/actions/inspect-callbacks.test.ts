// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are source code
import { describe, expect, test } from 'vitest'
import { inspectCallbacks } from '../../src/actions/inspect/inspect-callbacks.ts'

const imports = "import { defineAction, sql, z, type Placeholder, type Steps } from 'acta-server'"
const inspect = (source) => inspectCallbacks('action.ts', `${imports}\n${source}`)

/** `above` is line 2 and `body` line 4. */
const inEffect = (body, above = '') =>
  inspect(`${above}
export default defineAction({ name: 'a', effect: ({ input, loaded, state, caller, execution, step, query, db }) => {
${body}
} })`)

const at = (line, form) => ({ line, message: expect.stringContaining(form) })

describe('in a callback', () => {
  test.each([
    ['if (input.gift) step.run(sql`select 1`)', 'step.if'],
    ['return input.gift ? 1 : 2', 'case when'],
    ['input.gift && step.run(sql`select 1`)', 'step.if'],
    ['if (FLAG && loaded.user) return 1', 'step.if'],
    ["return input.note || 'none'", 'coalesce(${input.note}'],
    ["return input.note ?? 'none'", 'coalesce(${input.note}'],
    ["let note = input.note; note ??= 'none'", 'coalesce'],
    ['return !loaded.user', 'step.if'],
    ["return typeof input.note === 'string'", 'step.if'],
    ["return 'note' in input", 'Compare in SQL'],
    ["return caller.claims.role === 'admin'", 'Compare in SQL'],
    ['return 0 < state.version', 'Compare in SQL'],
    ['return input.items.length > 0', 'Compare in SQL'],
    ['return input.amount * 100', 'compute'],
    ['return -input.amount', 'compute'],
    ["return 'id-' + execution.id", '||'],
    ['return `id-${execution.id}`', '||'],
    ['switch (input.kind) { case 1: return 1 }', 'case when'],
    ['for (const item of input.items) step.run(sql`select ${item}`)', 'unnest'],
    ['for (let i = 0; i < input.items.length; i++) {}', 'Compare in SQL'],
    ['while (loaded.more) {}', 'step.if'],
    ['return input.items.map((item) => item.id)', 'unnest'],
    ['return [...input.items]', 'unnest'],
    ['const [first] = input.items', 'unnest'],
    ['return sql`in (${sql.join(input.ids)})`', 'unnest'],
    ['return input.name?.toUpperCase()', 'compute'],
    ['return Math.round(input.amount)', 'compute'],
    ['return new Date(input.day)', 'compute'],
    ['return Temporal.PlainDate.from(input.day)', 'compute'],
    ['return JSON.stringify(input.data)', 'plain string'],
    ['return Boolean(input.gift)', 'step.if'],
    ['return RATES[input.kind]', 'case'],
    ["return ['a', 'b'].includes(input.kind)", 'in (…)'],
    ['return sql`select * from ${sql.table(input.kind)}`', 'step.if'],
    ["return db.selectFrom('t').$if(input.all, (q) => q)", 'step.if'],
    ["const { note = 'none' } = input", 'coalesce'],
    ['const { a: { b } } = input; const c = b; if (c) {}', 'step.if'],
    ['const { a, ...rest } = input; if (rest.b) {}', 'step.if'],
    ['if ((input as any).gift!) {}', 'step.if'],
    ['const row = step.maybe<{ id: number }>(sql`select 1`); if (!row) {}', 'step.if'],
    ['const { many } = query; if (many(sql`select 1`).length) {}', 'step.if'],
    ['let row; row = step.one(sql`select 1`); if (row.id) {}', 'step.if'],
    ['const box = { gift: input.gift }; if (box.gift) {}', 'step.if'],
    ['step.if(input.a, () => { if (input.b) {} })', 'step.if'],
    ["return db.selectFrom('t').where((eb) => (input.a ? eb.and([]) : eb.or([])))", 'step.if'],
    ["for (const key of ['a', 'b']) if (input[key]) {}", 'step.if'],
    ['Object.entries(input).filter(([, value]) => value !== undefined)', 'Compare in SQL'],
    ['return [input.a, input.b].filter(Boolean)', 'step.if'],
    ["return sql`name like '%${input.name}%'`", "'%' || ${input.name}"],
    ["return sql`now() + interval '${input.days} days'`", 'SQL quotes'],
    ["return sql`'it''s ${input.a}'`", 'SQL quotes'],
    ["return sql`E'it\\\\'s ${input.a}'`", 'SQL quotes'],
    ['return sql`select "${input.a}"`', 'SQL quotes'],
    ['return sql`select $x$ ${input.a} $x$`', 'SQL quotes'],
    ['return sql`select 1 -- ${input.a}`', 'comment'],
    ['return sql`/* a /* b */ ${input.a} */ select 1`', 'comment'],
    ['return sql`select ${new Date()}`', 'now()'],
    ['return new Date(Date.now() + 1000).toISOString()', 'now()'],
    ['return Math.random()', 'random()'],
    ['return globalThis.crypto.randomUUID()', 'gen_random_uuid()'],
    ['sql`delete from t where id = ${input.id}`; return 1', 'step.run'],
    ["sql.raw('delete from t')", 'step.run'],
    ["db.deleteFrom('t').where('id', '=', input.id)", 'step.run'],
    ["const all = db.deleteFrom('t'); all.where('id', '=', input.id); step.run(all)", 'keep its result'],
    ['const rows = sql`delete from t`; return 1', 'step.run'],
    ['FLAG && sql`delete from t`', 'step.run'],
    ['step.if(input.gift, () => { sql`delete from t` })', 'step.run'],
    ['TABLES.forEach((name) => sql`delete from ${sql.table(name)}`)', 'step.run'],
    ['TABLES.map((name) => db.deleteFrom(name))', 'step.run'],
  ])('refuses %s', (body, form) => {
    expect(inEffect(body)).toEqual([at(4, form)])
  })

  test.each([
    "if (FLAG) step.run(sql`select ${input.a}`); else return process.env.X ?? 'y'",
    'return FLAG ? input.a : input.b',
    'return FLAG && input.a',
    'const extra = FLAG ? input.a : undefined; if (extra) step.run(sql`select ${extra}`)',
    'let row; if (FLAG) row = step.one(sql`select 1`); return row ?? null',
    'const filter = FLAG ? sql`and a = ${input.a}` : undefined; if (filter) {}',
    "return [new Date('2020-01-01'), new Date(2020, 1), Date.UTC(2020), Math.max(1, 2)]",
    "return db.updateTable('t').set({ a: input.a }).where('id', '=', input.id).where((eb) => eb('n', '>', input.n))",
    "return db.selectFrom('t').select(input.a.as('a')).$if(FLAG, (q) => q.limit(input.n))",
    'return sql`select ${input.length} * ${input.box.length}, ${input.map}, ${input.address?.city}, ${input.items[0]}`',
    "return sql`-- the user's order\n select ${input.a} /* it's */, ${input.b} -- don't`",
    "return sql`select '--', ${input.a}, '/*', ${input.b}, 'it''s', ${input.c}, \"it's\", ${input.d}, ''`",
    "return sql`select $$it's$$, ${input.a}, E'\\\\'', ${input.b}, name like'\\\\', ${input.c}, a$b$, ${input.d}, c$b$`",
    "return sql`select interval '${sql.raw(DAYS)} days', '$' || ${input.a}, ${sql.join([input.a, input.b])}`",
    'return ROWS.map((input) => (input.on ? input.n + 1 : 0))',
    '{ const input = { a: 1 }; if (input.a) {} }',
    'for (const state of STATES) if (state) {}',
    'try {} catch (input) { if (input) {} }',
    'const Date = { now: () => 1 }; return Date.now()',
    'const parts = [input.a, input.b]; if (parts.length > 1) return parts.map((part) => sql`${part}`)',
    'const row = { id: input.id, kind: "a" }; if (row && row.kind === "a") return { ...row, ...input }',
    'return Object.entries(input).filter(([key]) => key !== "id").map(([k, v]) => sql`${sql.ref(k)} = ${v}`)',
    'return step.if(input.gift, () => step.one(sql`select 1`), () => null)',
    'return CASES.map(({ input }) => sql`${input + 1}`)',
    'let a = input.a; a = 5; return a + 1',
    'const loop = (n) => (n > 0 ? loop(n - 1) : input.a); return loop(3)',
    "let q = db.deleteFrom('t'); if (FLAG) q = q.where('a', '=', 1); FLAG && (q = q.limit(1)); step.run(q)",
    'const all = [sql`delete from t`]; all.push(sql`delete from u`); all.forEach((q) => step.run(q))',
    'const q = sql`delete from t`; step.if(input.gift, () => step.run(q))',
    'const q = FLAG ? sql`select 1` : sql`select 2`; return { q }',
    "db.deleteFrom('t').$call((q) => step.run(q))",
  ])('accepts %s', (body) => {
    expect(inEffect(body)).toEqual([])
  })
})

describe('through the rest of the file', () => {
  test.each([
    ['const cents = (amount) => amount * 100', 'cents(input.a); cents(input.b)', 2, 'compute'],
    ['function a(x) { return b({ x }) }; function b({ x }) { return x ? 1 : 2 }', 'a(input.a)', 2, 'case'],
    ['const find = (s) => s.maybe(sql`select 1`)', 'if (find(step)) {}', 4, 'step.if'],
    ['const NOW = new Date().toISOString()', 'return { at: NOW }', 4, 'NOW comes from new Date() on line 2'],
    ['const A = Date.now(); const B = { until: A + 1 }', 'return sql`${B.until}`', 4, 'now()'],
    ['const B = { at: new Date() }', 'return B', 2, 'now()'],
    ['const today = () => new Date()', 'return today()', 2, 'now()'],
    ['const recent = sql`at > ${new Date()}`', 'return recent', 2, 'now()'],
    ["import { randomUUID as id } from 'node:crypto'", 'return id()', 4, 'gen_random_uuid()'],
    ["import { randomUUIDv7 } from 'node:crypto'", 'return randomUUIDv7()', 4, 'gen_random_uuid()'],
    ["import { v4 } from 'uuid'", 'return v4()', 4, 'gen_random_uuid()'],
    ["import * as ids from 'nanoid'", 'return ids.nanoid()', 4, 'gen_random_uuid()'],
    ["import { ulid } from 'ulid'; const ID = ulid()", 'return ID', 4, 'gen_random_uuid()'],
    ['const remove = (id) => sql`delete from t where id = ${id}`', 'remove(input.id)', 4, 'step.run'],
  ])('refuses %s with %s', (above, body, line, form) => {
    expect(inEffect(body, above)).toEqual([at(line, form)])
  })

  test.each([
    ['const cents = (amount) => amount * 100', 'return sql`${input.a} + ${cents(5)}`'],
    ['const started = Date.now(); console.log(started)', 'return 1'],
    ['const C = { started: Date.now(), limit: 5 }', 'return C.limit'],
    [
      'const by = (id, note?) => (note ? sql`${id}, ${note}` : sql`${id}`)',
      'return [by(input.id, input.id), by(input.id)]',
    ],
    ['const by = ({ id, kind = "a" }) => sql`${id}, ${kind}`', 'return by({ id: input.id, kind: input.kind })'],
    ["import { v5 } from 'uuid'; const ids = [z.uuid(), z.nanoid(), z.ulid()]", "return [v5('a', NS), ids]"],
    ['function other({ input }) { return input ? Date.now() : 0 }', 'return 1'],
    ["import { owns } from './rules.ts'", 'return owns(input.a, caller.agent_id)'],
    ['const logged = (s, q) => { s.run(q); return q }', 'logged(step, sql`delete from t`)'],
  ])('accepts %s with %s', (above, body) => {
    expect(inEffect(body, above)).toEqual([])
  })

  test.each([
    'defineAction({ load: (ctx) => (ctx.input.a ? 1 : 2) })',
    'defineAction({ locks({ input: given }) { if (given.a) {} } })',
    'defineAction({ preconditions: ({ input: { a = 1 } }) => ({}) })',
    'defineAction({ state: { to: ({ output }) => (output.ok ? "a" : "b") } })',
    'defineAction({ locks: () => { sql`select from t for share` } })',
    'defineAction({ state: { set: { at: new Date() } } })',
    'defineAction({ input: z.object({ year: z.int().max(new Date().getFullYear()) }) })',
    'defineAction({ notify: { each: [({ input }) => input.a + 1] } })',
    'defineAction({ effect }); function effect(c) { const { input } = c; return !input.a }',
    'const shared = { effect: (c) => !c.input.a }; defineAction({ ...shared } satisfies X)',
    'defineAction({ effect: (c) => later(c.input.a) }); const later = (a) => !a',
    'export const make = (name) => defineAction({ name, effect: (c) => !c.input.a })',
    'export default NAMES.map((name) => defineAction({ name, effect: (c) => !c.input.a }))',
    'const wrap = (f) => (c) => f(c); defineAction({ effect: wrap((c) => !c.input.a) })',
    "import { defineAction as action } from 'acta-server'; action({ effect: (c) => !c.input.a })",
  ])('finds the callback in %s', (source) => {
    expect(inspect(source).map(({ line }) => line)).toEqual([2])
  })
})

describe('in a helper module', () => {
  test.each([
    'export const cents = (amount: Placeholder<number>) => amount * 100',
    'export function find(step: Steps) { if (step.maybe(sql`select 1`)) {} }',
    'export const effect = ({ input, step }) => input.a && step.run(sql`select 1`)',
    'export const recent = () => sql`at > ${new Date()}`',
  ])('refuses %s', (source) => {
    expect(inspect(source).map(({ line }) => line)).toEqual([2])
  })

  test.each([
    'export const inState = ({ state }) => sql`state = ${state.toUpperCase()}`',
    'import { sql as own } from "kysely"; export const touch = (db) => own`select ${new Date()}`.execute(db)',
    'export const cents = (amount: number) => amount * 100',
    'export const open = sql`closed_at is null`',
    'import * as own from "./db.ts"; export async function clear() { await own.sql`delete from t` }',
    'export const copy = ({ input, output }) => (input === output ? Date.now() : `${input}`)',
    'export const by = (note?: Placeholder<string>) => (note ? sql`${note}` : sql`null`)',
    'export class Timer { #at = Date.now(); static of(input) { return input ?? new Timer() } }',
    'export enum Kind { A }; export declare function f(a: Placeholder<1>): void; export * from "./a.ts"',
  ])('accepts %s', (source) => {
    expect(inspect(source)).toEqual([])
  })
})

test('lines and names are right after a BOM, CRLF and non-Latin text', () => {
  const source = '\uFEFF// 订单 😀😀\r\ndefineAction({\r\n effect: ({ input }) =>\r\n !input.gift })'
  expect(inspectCallbacks('a.js', source)).toEqual([{ line: 4, message: expect.stringMatching(/^input\.gift is/) }])
})

test('a file that does not parse is reported', () => {
  expect(inspect('const a = (').map(({ line }) => line)).toEqual([2])
})
