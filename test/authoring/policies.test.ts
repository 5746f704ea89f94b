import { expect, test } from 'vitest'
import { findUnguardedTables } from '../../src/actions/authoring/unguarded-tables.ts'
import { action, header, useProject } from '../actions/deploy-support.ts'
import { runActa } from '../support/processes.ts'

const project = useProject(`
  create table notes (tenant_id text, body text);
  insert into notes values ('7', 'of 7'), ('8', 'of 8');
  create table "odd\nname" (org integer, body text);
  insert into "odd\nname" select tenant_id::integer, body from notes;
  create table opened as table notes;
  create table guarded as table notes;
  create table behind as table notes;
  create table untouched as table notes;
  create view seen as table behind;
  alter table opened enable row level security;
  create policy everyone on opened using (true);
  create function my_tenant() returns text stable return current_setting('app.tenant_id');
  alter table guarded enable row level security;
  create policy mine on guarded using (tenant_id = my_tenant());`)

const tables = { notes: 'notes', odd: '"odd\nname"', opened: 'opened', guarded: 'guarded', seen: 'seen' }
const reads = Object.entries(tables).map(([key, name]) => `${key}: step.many(sql\`select body from ${name}\`)`)
const actions = [
  action('read', `effect: ({ step }) => ({ ${reads} })`),
  action('plant', "effect: ({ step }) => step.run(sql`insert into notes values ('8', 'planted')`)"),
]

async function callAs(tenant, name) {
  const results = await project.db.query(
    `select (acta_actions.dispatch(action_id, 'run', '{}', set_config('app.tenant_id', $2, true), 'agent', null,
       gen_random_uuid(), null, null, null)).output from acta.current_actions where name = $1`,
    [name, tenant],
  )
  return results[0].output
}

async function applyPolicies(...args) {
  const { code, lines } = await runActa(['policies', ...args], { DATABASE_URL: project.db.url })
  expect(code, lines.join('\n')).toBe(0)
  await project.query(lines.join('\n'))
  return lines.join('\n')
}

const unguarded = async () => (await findUnguardedTables(project.db.database)).map(({ name }) => name)
const everywhere = (rows) => Object.fromEntries(Object.keys(tables).map((key) => [key, rows]))

test('the printed policies keep two tenants apart', async () => {
  const dir = project.write({ 'actions/a.ts': `${header}export default [${actions}]` })
  await project.deploy(dir)
  expect(await unguarded()).toEqual(['public."odd\nname"', 'public.behind', 'public.notes', 'public.opened'])
  expect((await callAs('7', 'read')).notes).toHaveLength(2)

  const script = await applyPolicies()
  expect(script).toContain('also binds every other role')
  expect(script).toContain('-- name" has no column tenant_id')
  expect(script).toContain('-- public.guarded has a tenant policy already.')
  expect(script).not.toContain('untouched')
  expect(await unguarded()).toEqual(['public."odd\nname"', 'public.behind'])

  await applyPolicies('--column', 'org')
  await project.query(script.match(/alter view .*/)[0])
  await project.deploy(dir)
  expect(await unguarded()).toEqual([])

  expect(await callAs('7', 'read')).toEqual(everywhere([{ body: 'of 7' }]))
  expect(await callAs('8', 'read')).toEqual(everywhere([{ body: 'of 8' }]))
  expect(await callAs('07', 'read')).toEqual(everywhere([]))
  await expect(callAs('7', 'plant')).rejects.toThrow('violates row-level security')
  await callAs('8', 'plant')
})
