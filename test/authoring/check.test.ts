import pg from 'pg'
import { expect, onTestFinished, test } from 'vitest'
import { actionFile, useProject } from '../actions/deploy-support.ts'
import { runActa } from '../support/processes.ts'

const project = useProject('create table notes (id serial primary key, body text); create table tags (name text)')
const running = (name, statement, more = '') =>
  actionFile(name, `effect: ({ step }) => step.run(sql\`${statement}\`), ${more}`)
const check = async (dir, ...args) => {
  const { code, lines } = await runActa(['deploy', dir, '--check', ...args], { DATABASE_URL: project.db.url })
  return { code, text: lines.join('\n') }
}
const everything = () =>
  project.query(`select
    (select json_agg(a order by action_id) from acta.actions a) as versions,
    (select json_agg(c order by name) from acta.current_actions c) as current,
    (select json_agg(s order by sequencename) from pg_sequences s) as sequences,
    array(select relacl::text from pg_class order by oid) as tables,
    array(select nspacl::text from pg_namespace order by oid) as schemas,
    array(select prosrc from pg_proc where pronamespace = 'acta_actions'::regnamespace order by oid) as functions`)

test('a check shows what would change, and changes nothing', async () => {
  const same = { 'actions/same.ts': running('same', 'select 1') }
  await project.deploy(
    project.write({
      ...same,
      'actions/edited.ts': running('edited', "insert into notes (body) values ('old')"),
      'actions/gone.ts': running('gone', 'select 2'),
    }),
  )
  const dir = project.write({
    ...same,
    'actions/edited.ts': running('edited', "insert into notes (body) values ('new')", 'timeoutMs: 500'),
    'actions/added.ts': running('added', "insert into tags values ('a')"),
  })
  const listener = new pg.Client(project.db.url)
  await listener.connect()
  onTestFinished(() => listener.end())
  const heard = []
  listener.on('notification', ({ payload }) => heard.push(payload))
  await listener.query('listen acta_catalog')
  const before = await everything()

  const { code, text } = await check(dir, '--prune')
  expect(code, text).toBe(0)
  expect(text).toMatch(/^new +added, version 1\nchanged +edited, version 2\n +@@ timeout_ms\n +-30000\n +\+500$/m)
  expect(text).toMatch(/^ +- +insert into notes .*'old'.*\n +\+ +insert into notes .*'new'/m)
  expect(text).toMatch(/^prune +gone\ngrant +insert on table public.tags to /m)
  expect(text).toContain('Checked 3 actions: 2 changed, 1 unchanged. Nothing was deployed.')

  project.write({ 'actions/wrong.ts': running('wrong', 'select bodyy from notes') }, dir)
  expect(await check(dir)).toEqual({ code: 1, text: expect.stringContaining('bodyy') })

  expect(await everything()).toEqual(before)
  // Notifications arrive in order, so one from a check would come before this.
  await project.query("notify acta_catalog, 'last'")
  await expect.poll(() => heard).toEqual(['last'])
})
