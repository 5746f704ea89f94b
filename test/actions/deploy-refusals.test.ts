// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are the source of actions
import { expect, test } from 'vitest'
import { UserError } from '../../src/base/user-error.ts'
import { actionFile, header, useProject } from './deploy-support.ts'

const project = useProject(`
  create table items (id serial primary key, name text, found boolean);
  create table secrets (id integer);
  alter table secrets enable row level security;
  create view shown with (security_invoker) as select * from secrets;
  create table readable (id integer);
  alter table readable enable row level security;
  create policy anyone on readable for select using (true);
  create view keys as select * from acta.api_keys`)

const input =
  'input: z.object({ id: z.int(), name: z.string(), note: z.string().optional(), price: z.number(), tags: z.array(z.string()) })'
const run = (statement) => `effect: ({ input, step }) => { step.run(sql\`${statement}\`) }`
const holds = (condition) => `preconditions: () => ({ rule: { holds: sql\`${condition}\` } }), effect: () => {}`

async function refusal(files) {
  const error = await project.deploy(project.write(files)).then(
    () => 'It was deployed.',
    (error) => error,
  )
  expect(error).toBeInstanceOf(UserError)
  return error.message
}

test.each([
  [run('select from nothing'), 'relation "nothing" does not exist'],
  [run('update items set nam = 1'), 'column "nam" of relation "items" does not exist'],
  [run('select from items where id = ${input.name}'), 'operator does not exist: integer = text'],
  [run('insert into items (name) values (1) on conflict (name) do nothing'), 'no unique or exclusion constraint'],
  [run('selec 1'), 'syntax error'],
  [run("select 'open"), 'unterminated quoted string'],
  [run('-- nothing'), 'The SQL is empty'],
  [run('select 1; select 2'), 'more than one statement'],
  [run('select 1 into copy'), 'select … into makes a table'],
  [run('commit'), 'cannot run this kind of statement'],
  [run('drop table items'), 'cannot run this kind of statement'],
  [run('set work_mem = 100'), 'Write set local'],
  [run('select $1'), '$1 has no value'],
  [run("select '%${input.name}%'"), 'quotes'],
  [run('select $$ ${input.name} $$'), 'quotes'],
  [run('select from items where found'), '"found" is reserved'],
  [run('select acta_input'), '"acta_input" is reserved'],
  [run('select ${undefined}'), 'A value is undefined'],
  [run('select ${NaN}'), 'NaN cannot be a value'],
  [run('select ${"\\0"}'), 'NUL'],
  [run('select from acta.agent_states'), 'cannot use schema acta'],
  [run('select from keys'), 'cannot use schema acta'],
  [run('select from pg_authid'), 'permission denied'],
  [run('select from secrets'), 'no policy lets the action role select'],
  [run('select from shown'), 'public.secrets has row-level security'],
  [run('delete from readable'), 'no policy lets the action role delete'],
  [run('select from readable for share'), 'no policy lets the action role update'],
  [run('select ${input.nmae}'), 'input has no field "nmae". Did you mean "name"?'],
  [run('select ${input.id + 1}'), 'input.id is a placeholder'],
  [run('select ${`${input.name}!`}'), 'input.name is a placeholder'],
  [run('select ${[...input.tags]}'), 'cannot loop over it'],
  [run('select ${input.tags.map((tag) => tag)}'), 'cannot loop over it'],
  [run('select ${input.name.trim()}'), 'work on it in SQL'],
  ['effect: ({ input }) => (input.note ? 1 : 2)', 'a.ts:2'],
  [holds('select name from items'), 'must be one boolean, and this gives text'],
  [holds('select true, true'), 'must be one boolean'],
  [holds('delete from items returning true'), 'load and preconditions only read'],
  [holds("nextval('items_id_seq') > 0"), 'This writes'],
  [holds('select true from items for update'), 'This locks rows'],
  [
    'load: ({ query }) => ({ a: query.one(sql`with d as (delete from items) select 1`) }), effect: () => {}',
    'only read',
  ],
  ['preconditions: () => { }, effect: () => {}', 'return an object of named ones'],
  ['preconditions: () => ({ rule: { hold: sql`true` } }), effect: () => {}', 'Did you mean "holds"?'],
  ['precondition: () => ({}), effect: () => {}', 'Did you mean "preconditions"?'],
  ['', 'The action does nothing'],
  ['effect: async () => {}', 'Remove async'],
  ["effect: ({ db }) => { db.deleteFrom('items').execute() }", 'Remove .execute()'],
  [
    "effect: ({ db, step }) => step.run(db.insertInto('items').values({ ...step.one(sql`select 1 as id`) }))",
    'Name each column',
  ],
  ['effect: ({ step }) => step.if(sql`delete from items returning true`, () => 1)', 'A condition cannot write'],
  ['effect: () => sql`delete from items`', 'Hand it to step.run()'],
  ["effect: ({ step }) => step.run('delete from items')", 'This is not a statement'],
  ['effect: ({ step }) => { step.if(sql`true`, step.run(sql`select 1`)) }', 'branches as callbacks'],
  ['effect: ({ step }) => step.one(sql`select id from items`).di', 'gives no column "di". Did you mean "id"?'],
  ['effect: ({ step }) => step.one(sql`delete from items where id = 1`).id', 'Add a returning clause'],
  ['effect: ({ step }) => step.many(sql`select id from items`).id', 'a list of rows'],
  ['effect: ({ step }) => step.many(sql`select id, id from items`)', 'two columns named "id"'],
  ['effect: ({ step }) => step.one(sql`select 1`)', 'a column with no name'],
  ['load: () => ({ item: 1 }), effect: ({ loaded }) => loaded.itme', 'Did you mean "item"?'],
  ['effect: ({ state }) => state.data', 'declares none'],
  ['output: z.object({}), effect: () => {}', 'returns nothing'],
  [`readOnly: true, ${run('delete from items')}`, 'A readOnly action cannot write'],
  ['readOnly: true, locks: () => sql`select 1`, effect: () => 1', 'A readOnly action cannot'],
  ["readOnly: true, state: { key: 'k', to: 'a' }", 'A readOnly action cannot'],
  ["state: { key: '{input.idd}', to: 'a' }", 'Did you mean "id"?'],
  ["state: { key: '{input.note}', to: 'a' }", 'may be missing'],
  ["state: { key: '{input.price}', to: 'a' }", 'A key takes only'],
  ["state: { key: '{input.id', to: 'a' }", 'is no template'],
  ["state: { key: '{output.di}', to: 'a' }, effect: () => ({ id: 1 })", 'Did you mean "id"?'],
  ["state: { key: '{output.id}', from: ['a'], to: 'b' }, effect: () => ({ id: 1 })", 'can only create'],
  ["state: { key: 'k', to: 'a', set: () => ({ step: 'b' }) }", 'Remove one of the two'],
  ["state: { key: 'k', set: () => {} }", 'returns nothing'],
  ["orderKey: '{output.id}', effect: () => ({ id: 1 })", '{output.id} is not known'],
  ["idempotency: ['nmae'], effect: () => {}", 'Did you mean "name"?'],
  ['timeoutMs: 99, effect: () => {}', 'timeoutMs'],
  ["name: 'acta_x', effect: () => {}", 'reserved'],
  ["name: 'Bad Name', effect: () => {}", 'name: must be'],
  ["grants: ['insert on nothing'], effect: () => {}", '"nothing" does not exist'],
  ["grants: ['select on acta.api_keys'], effect: () => {}", 'cannot use schema acta'],
  ["grants: { items: 'all' }, effect: () => {}", '"all" is not one of'],
  ['input: z.object({ a: z.string().trim() }), effect: () => {}', 'input.a'],
  [
    "input: z.object({ a: z.string().meta({ pg: 'nope' }) }), effect: ({ input }) => input.a",
    'type "nope" does not exist',
  ],
  ["input: z.object({ a: z.number().meta({ pg: 'real' }) }), effect: ({ input }) => input.a", 'would round or cut'],
])('refuses %s', async (parts, expected) => {
  expect(await refusal({ 'actions/a.ts': actionFile('wrong', `${input}, ${parts}`) })).toContain(expected)
})

test('one deploy reports every wrong action, with its file and statement, and changes nothing', async () => {
  const message = await refusal({
    'actions/a.ts': actionFile('first', `${input}, ${run('select quantity from items where id = ${input.id}')}`),
    'actions/b.ts': actionFile('fine', run('delete from items where id = 1')),
    'actions/c.ts': actionFile('fine', run('select 1')),
    'actions/d.ts': `${header}export default defineAction({`,
    'actions/e.ts': 'export const helper = 1',
    'actions/f.ts': actionFile('last', run('insert into items (name) values (1) on conflict (name) do nothing')),
  })
  expect(message).toContain(`a.ts, action first
  effect, step 1: column "quantity" does not exist. Check the name, or add the column before deploying.
    select quantity from items where id = \${input.id}`)
  for (const part of ['b.ts has an action of the same name', 'd.ts', 'must default-export', 'f.ts, action last']) {
    expect(message).toContain(part)
  }
  expect(await project.query('select from acta.actions')).toEqual([])
  const granted = "select from acta.installation where has_table_privilege(action_role, 'items', 'delete')"
  expect(await project.query(granted)).toEqual([])
})

test('a module that an action imports is inspected too', async () => {
  const message = await refusal({
    'actions/a.ts': `export { default } from '../shared/made.ts'`,
    'shared/made.ts': actionFile('made', `${input}, effect: ({ input }) => (input.note ? 1 : 2)`),
  })
  expect(message).toContain('made.ts:2')
})

test('a folder without actions/ is named', async () => {
  await expect(project.deploy('/no/such/project')).rejects.toThrow('There is no folder /no/such/project/actions')
})
