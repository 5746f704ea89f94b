// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are the source of actions
import { describe, expect, test } from 'vitest'
import { actionFile, useProject } from './deploy-support.ts'

const project = useProject(`
  create type mood as enum ('calm', 'cross');
  create table items (id integer primary key, name text, mood mood);
  create view names as select name from items;
  create table big (id integer primary key, email varchar(50), code text, flag boolean, open boolean);
  insert into big select i, i, i, true, i = 1 from generate_series(1, 12000) i;
  create index on big (flag);
  create index on big (id) where open;
  analyze big;
  create table wide (id integer primary key, a integer, b integer, c varchar(9), d text, gone date);
  insert into wide select i, i, i, i, i from generate_series(1, 12000) i;
  create index on wide (a, b);
  create index on wide (c) where gone is null;
  analyze wide;
  create table fresh (n integer) with (autovacuum_enabled = off);
  insert into fresh select generate_series(1, 12000);
  create table parted (id integer, n integer) partition by hash (id);
  create table parted0 partition of parted for values with (modulus 2, remainder 0);
  create table parted1 partition of parted for values with (modulus 2, remainder 1);
  insert into parted select generate_series(1, 12000)`)

const input = "input: z.object({ id: z.int(), name: z.string(), mood: z.enum(['calm']), ids: z.array(z.int()) })"
const effect = (body) => `effect: ({ input, step, db }) => { ${body} }`
const run = (statement, options = '{}') => effect(`step.run(sql\`${statement}\`, ${options})`)
const idle = effect('')

const outcome = (parts) =>
  project.deploy(project.write({ 'actions/a.ts': actionFile('a', `${input}, ${parts}`) })).then(
    () => 'deployed',
    (error) => error.message,
  )

test.each([
  [`readOnly: true, approval: true, ${idle}`, 'a readOnly action is answered at once'],
  [`approval: () => {}, ${idle}`, 'Return a SQL condition'],
  [`approval: () => sql\`1\`, ${idle}`, 'approval: A condition must be one boolean'],
  [`approval: true, approvalExpiresMs: 2592000001, ${idle}`, 'at most 30 days'],
  [`readOnly: true, rollback: () => {}, ${idle}`, 'nothing to undo'],
  [`rollback: {}, ${idle}`, 'Give it an effect'],
  [`rollback: { state: { to: 'x' } }, ${idle}`, 'declares no state'],
  [`rollback: { efect() {} }, ${idle}`, 'Did you mean "effect"?'],
  ['rollback: ({ output }) => output.di, effect: () => ({ id: 1 })', 'Did you mean "id"?'],
  [`rollback: ({ step }) => step.enqueue('none'), ${idle}`, 'no action "none"'],
  [`postconditions: () => ({ a: sql\`select true from items for update\` }), ${idle}`, 'postconditions only read'],
  [run('update items set name = null'), '{ allRows: true }'],
  ...['true', '1 = 1', 'id = id', "${input.name} <> ''", 'id = 1 or true', 'true and (id = 1 or 2 > 1)'].map(
    (where) => [run(`delete from items where ${where}`), 'every row of items'],
  ),
  [run('with d as (delete from items) select 1'), 'every row of items'],
  [effect("step.run(db.deleteFrom('items'))"), 'no where clause'],
  [run('delete from items', '{ allrows: true }'), 'Did you mean "allRows"?'],
  [`reads: ['itmes'], ${idle}`, '"itmes" does not exist'],
  [`reads: ['names'], preconditions: () => ({ a: sql\`exists (select from items)\` }), ${idle}`, 'reads does not list'],
  [`reads: [], load: ({ query }) => query.many(sql\`select * from names\`), ${idle}`, 'reads does not list'],
  [`reads: [], approval: () => sql\`exists (select from items)\`, ${idle}`, 'reads does not list'],
  [run('delete from big where code = ${input.name}'), 'create index on public.big (code);'],
  [run('delete from big b where lower(b.email) = ${input.name}'), 'create index on public.big (lower(email));'],
  [run("delete from big where code = 'a' or email = 'b'"), '(code); create index on public.big (email);'],
  [run('with u as (update big set flag = true from items i where code = i.name) select 1'), 'public.big (code);'],
  [run('delete from fresh where n = 1'), 'create index on public.fresh (n);'],
  [run('delete from parted where n = 1'), 'create index on public.parted (n);'],
  [run('delete from wide where b = ${input.id}'), 'create index on public.wide (b);'],
  [run('delete from wide where d = ${input.name} and gone is null'), 'create index on public.wide (gone, d);'],
  [run('delete from big where id in (select id from big where code = ${input.name} limit 9)'), 'public.big (code);'],
  [run('delete from items where name in (select email from big where code = ${input.name})'), 'public.big (code);'],
  [run("merge into big using (select 'a' c) s on code = s.c when matched then delete"), 'public.big (code);'],
  [run('delete from big where id = ${input.id}::numeric'), 'cannot use the index on id'],
  ['output: z.object({ a: z.object({ b: z.int() }) }), effect: () => ({ a: {} })', 'output.a needs the field "b"'],
  [`approval: ({ input }) => input.ids ? true : false, ${idle}`, 'JavaScript cannot branch'],
  [`postconditions: ({ output }) => ({ a: { holds: output.id === 1 } }), effect: () => ({ id: 1 })`, 'Compare in SQL'],
  [`rollback: { effect: () => { sql\`delete from items\` } }, ${idle}`, 'never used'],
])('refuses %s', async (parts, message) => {
  expect(await outcome(parts)).toContain(message)
})

test.each([
  run('delete from big', '{ allRows: true }'),
  run('delete from big where code = ${input.name}', '{ scan: true }'),
  run('delete from items where name = ${input.name}'),
  run('delete from big where id in ${input.ids}'),
  run('delete from big where id in (select unnest(${input.ids}))'),
  run('delete from big where id in (select n from fresh)'),
  run('update big set code = null where flag'),
  run('update big set code = null where open'),
  run('update big set code = null where open and code = ${input.name}'),
  run('delete from wide where a = ${input.id} and b = 1'),
  run('delete from wide where c = ${input.name} and gone is null'),
  run('delete from wide where gone is null'),
  run('delete from big b using items i where b.id = i.id and b.code = ${input.name}'),
  run('delete from wide where id = 1 or a = 2'),
  run('update items set name = b.code from big b where b.id = items.id and b.code = ${input.name}'),
  run("delete from big where id in (select id from big where code <> '' order by id limit 9 for update skip locked)"),
  `reads: ['public.names'], preconditions: () => ({ a: sql\`with n as (table names) select true from n\` }),
    ${run('select from items')}`,
  'output: z.union([z.object({ a: z.int() }), z.object({ b: z.int(), c: z.int().optional() })]), effect: () => ({ b: 1 })',
])('accepts %s', async (parts) => {
  expect(await outcome(parts)).toBe('deployed')
})

describe('the message gives the fix for', () => {
  test.each([
    ['a misspelt column', run('select from items where nmae = ${input.name}'), 'reference the column "items.name"'],
    ['an enum without a cast', run('update items set mood = ${input.mood} where id = 1'), ".meta({ pg: 'type' })"],
    ['a JavaScript if on input', effect('if (input.name) step.run(sql`select 1`)'), 'Use step.if('],
    ['a misspelt input field', run('select ${input.nmae}'), 'Did you mean "name"?'],
    ['a placeholder in quotes', run("select from items where name like '%${input.name}%'"), 'join text with ||'],
    ['a loop over input', effect('for (const id of input.ids) step.run(sql`select ${id}`)'), 'unnest('],
    ['a named parameter', run('select from items where id = :id'), 'write ${input.field}'],
    ['input outside a placeholder', run('select from items where id = input.id'), 'write ${input.field}'],
    ['await', 'effect: async () => {}', 'Remove async and await'],
    ['the clock of JavaScript', run('select ${new Date()}'), 'sql`now()`'],
    [
      'a forgotten returning',
      effect('return step.one(sql`insert into items values (1)`).id'),
      'Add a returning clause',
    ],
    ['a misnamed output', 'output: z.object({ item_id: z.int() }), effect: () => ({ itemId: 1 })', 'mean "item_id"?'],
  ])('%s', async (_, parts, fix) => {
    expect(await outcome(parts)).toContain(fix)
  })
})
