import pg from 'pg'
import { expect, test } from 'vitest'
import { deploy, formatDeployReport } from '../../src/actions/deploy/deploy.ts'
import { openDatabase } from '../../src/db/database.ts'
import { action, actionFile, header, useProject } from './deploy-support.ts'

const project = useProject(`
  create schema "Shop";
  create table "Shop"."Orders" (id serial primary key, total integer);
  create sequence tickets;
  create table audit (id serial, entry text);
  create table watched (id integer);
  create function watch() returns trigger language plpgsql as $$ begin insert into audit (entry) values ('seen'); return new; end $$;
  create trigger watch after insert on watched for each row execute function watch();
  create function private() returns integer language sql as 'select 1';
  revoke execute on function private from public;
  create table base (id serial, note text);
  create view through with (security_invoker) as select * from base;
  create table members (name text);
  insert into members values ('a');
  create table guarded (name text);
  insert into guarded values ('a'), ('b');
  alter table guarded enable row level security;
  create policy members_only on guarded using (name in (select name from members));
  create table shadowed (id integer);
  create table widened (n integer);
  insert into widened values (1)`)

const statusOf = (report, name) => report.actions.find((deployed) => deployed.name === name)

test('a new version is made only when a file, or one that it imports, changes the action', async () => {
  const source = `${header}import { answer } from '../lib/answer.ts'\nexport default [${action('versioned', 'effect: () => answer')}]`
  const dir = project.write({
    'actions/a.ts': source,
    'actions/_shared.ts': '',
    'lib/answer.ts': 'export const answer = 1',
  })
  expect(statusOf(await project.deploy(dir), 'versioned')).toMatchObject({ status: 'created', version: 1 })
  project.write({ 'actions/a.ts': `\uFEFF// A comment\n${source}`.replaceAll('\n', '\r\n') }, dir)
  expect(statusOf(await project.deploy(dir), 'versioned')).toMatchObject({ status: 'unchanged', version: 1 })
  const first = await project.stored('versioned')

  project.write({ 'lib/answer.ts': 'export const answer = 2' }, dir)
  expect(statusOf(await project.deploy(dir), 'versioned')).toMatchObject({ status: 'updated', version: 2 })
  expect((await project.call('versioned')).output).toBe(2)
  const callById = "select (acta_actions.dispatch($1, 'run', '{}', 't', 'a', null, null, null, null, null)).output"
  expect(await project.query(callById, [first.action_id])).toEqual([{ output: 1 }])
  await expect(project.query(callById, [0])).rejects.toMatchObject({ code: 'AC002' })
})

test('an edited JavaScript or JSON import is read again', async () => {
  const imports = "import { a } from '../a.mjs'\nimport b from '../b.json'\nimport { c } from '../c.js'\n"
  const files = (n) => ({ 'a.mjs': `export const a = ${n}`, 'b.json': `{"b": ${n}}`, 'c.js': `export const c = ${n}` })
  const source = imports + actionFile('imports', 'effect: () => [a, b.b, c]')
  const dir = project.write({ 'package.json': '{"type": "module"}', 'actions/a.ts': source, ...files(1) })
  await project.deploy(dir)
  await project.deploy(project.write(files(2), dir))
  expect((await project.call('imports')).output).toEqual([2, 2, 2])
})

test('only prune removes an action, and deploying it again revives it', async () => {
  const name = 'n'.repeat(64)
  const dir = project.write({ 'actions/a.ts': actionFile(name, 'effect: () => 1') })
  const empty = project.write({})
  const isRemoved = async () =>
    (await project.query('select from acta.current_actions where name = $1 and removed_at is not null', [name]))
      .length > 0
  await project.deploy(dir)
  expect((await project.deploy(empty)).kept).toContain(name)
  expect(await isRemoved()).toBe(false)
  expect((await project.deploy(empty, { prune: true })).removed).toContain(name)
  expect(await isRemoved()).toBe(true)
  expect((await project.call(name)).output).toBe(1)
  expect(statusOf(await project.deploy(dir), name)).toMatchObject({ status: 'restored', version: 1 })
  expect(await isRemoved()).toBe(false)
})

test('the role gets what the statements need and no more, also when nothing changed', async () => {
  const dir = project.write({
    'actions/a.ts': actionFile(
      'granted',
      `grants: { audit: ['insert'] }, effect: ({ step }) => {
      step.run(sql\`insert into "Shop"."Orders" (total) values (nextval('tickets') + private())\`)
      step.run(sql\`insert into watched values (1)\`)
      step.run(sql\`insert into through (note) values ('x')\`)
      return step.many(sql\`with shadowed as (select name from guarded) select * from shadowed\`)
    }`,
    ),
  })
  const report = await project.deploy(dir)
  expect(report.grants.toSorted()).toEqual([
    'execute on routine public.private()',
    'insert on table "Shop"."Orders"',
    'insert on table public.audit',
    'insert on table public.base',
    'insert on table public.through',
    'insert on table public.watched',
    'select on table public.guarded',
    'select on table public.members',
    'usage on schema "Shop"',
    'usage on sequence "Shop"."Orders_id_seq"',
    'usage on sequence public.audit_id_seq',
    'usage on sequence public.base_id_seq',
    'usage on sequence public.tickets',
  ])
  expect(formatDeployReport(report)).toContain(`granted  insert on table public.audit to ${report.role}`)
  expect((await project.call('granted')).output).toEqual([{ name: 'a' }])

  await project.query(`revoke insert on watched from "${report.role}"`)
  expect((await project.deploy(dir)).grants).toEqual(['insert on table public.watched'])
  await project.query('drop table watched')
  await expect(project.deploy(dir)).rejects.toThrow('relation "watched" does not exist')
})

test('a column that changes its type makes a new version', async () => {
  const dir = project.write({
    'actions/a.ts': actionFile('widened', 'effect: ({ step }) => step.one(sql`select n from widened`).n'),
  })
  await project.deploy(dir)
  expect((await project.call('widened')).output).toBe(1)
  await project.query('alter table widened alter n type numeric; update widened set n = 1.5')
  expect(statusOf(await project.deploy(dir), 'widened').status).toBe('updated')
  expect((await project.call('widened')).output).toBe(1.5)
})

test('functions run as the action role and only for the engine, whoever deploys', async () => {
  const superuser = openDatabase({ url: project.db.superuserUrl })
  await deploy(superuser, project.write({ 'actions/a.ts': actionFile('who', 'effect: () => sql`current_user`') }))
  await superuser.close()
  await project.define('effect: () => 1')

  const [roles] = await project.query('select * from acta.installation')
  expect((await project.call('who')).output).toBe(roles.action_role)
  const callers = await project.query(`
    select distinct grantee::regrole::text as role from pg_proc, aclexplode(proacl)
    where pronamespace = 'acta_actions'::regnamespace and proname ~ '^(a\\d+_|dispatch)'`)
  expect(callers).toEqual([{ role: roles.engine_role }])
  const mayCreate = "select has_schema_privilege($1, 'acta_actions', 'create') as may"
  expect(await project.query(mayCreate, [roles.action_role])).toEqual([{ may: false }])
})

test("a table that the deploying user cannot grant names its owner's fix", async () => {
  const admin = new pg.Client(project.db.superuserUrl)
  await admin.connect()
  await admin.query('create table foreign_owned (id integer)')
  await admin.end()
  await expect(project.define('effect: () => sql`select count(*) from foreign_owned`')).rejects.toThrow(
    'Have its owner run: grant select on table public.foreign_owned',
  )
})

test('concurrent deploys take turns, and each notifies', async () => {
  const listener = new pg.Client(project.db.url)
  await listener.connect()
  await listener.query('listen acta_catalog')
  let heard = 0
  listener.on('notification', () => heard++)
  const dirs = [1, 2, 3].map((n) => project.write({ 'actions/a.ts': actionFile('raced', `effect: () => ${n}`) }))
  const reports = await Promise.all(dirs.map((dir) => project.deploy(dir)))
  expect(reports.map((report) => statusOf(report, 'raced').version).sort()).toEqual([1, 2, 3])
  await expect.poll(() => heard).toBe(3)
  await listener.end()
})

test('dispatch reaches each of many actions', async () => {
  const numbers = Array.from({ length: 21 }, (_, n) => n)
  const actions = numbers.map((n) => action(`many-${n}`, `effect: () => ${n}`))
  await project.deploy(project.write({ 'actions/a.ts': `${header}export default [${actions}]` }))
  for (const n of numbers) expect((await project.call(`many-${n}`)).output).toBe(n)
})

test.each(['text', 'uuid', 'integer'])('a policy may read the caller as %s', async (type) => {
  await project.query(`
    create table by_${type} (tenant ${type}, agent ${type});
    alter table by_${type} enable row level security;
    create policy own on by_${type} using (
      tenant = current_setting('app.tenant_id')::${type} and agent = current_setting('app.agent_id')::${type})`)
  const dir = project.write({
    'actions/a.ts': `${header}export default ${action(`by-${type}`, `effect: ({ step }) => step.many(sql\`select tenant from by_${type}\`)`)}`,
  })
  expect(statusOf(await project.deploy(dir), `by-${type}`)).toMatchObject({ status: 'created' })
})
