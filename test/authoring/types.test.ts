import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { packageRoot } from '../../src/base/package-root.ts'
import { header, useProject } from '../actions/deploy-support.ts'
import { runActa } from '../support/processes.ts'

const project = useProject(`
  create type status as enum ('open', 'won''t "pay"');
  create schema acta_project;
  create table acta_project.applied_schema (hash text);
  create schema billing;
  create table billing.rates (code text primary key);
  create table invoices (
    id bigint generated always as identity primary key, customer bigint not null, total numeric not null,
    due timestamptz, grace interval, scan bytea, details jsonb, parts bigint[], status status not null default 'open',
    "odd ""name" text
  );
  comment on column invoices.total is 'Ends */ early'`)

const source = `${header}export default defineAction({
  name: 'bill',
  description: 'Bill a customer.',
  input: z.object({
    customer: z.int(), total: z.number(), due: z.iso.datetime().optional(), parts: z.array(z.int()),
    details: z.object({ note: z.string() }),
  }),
  effect: ({ input, db, step }) => {
    const { customer, total, due, parts, details } = input
    const { id } = step.one(db.insertInto('invoices').values({ customer, total, due, parts, details }).returning('id'))
    step.run(db.selectFrom('billing.rates').select('code'))
    return step.one(
      db.updateTable('invoices').set((eb) => ({ total: eb('total', '+', total) }))
        .where('id', '=', id).where('customer', '=', customer).where('total', '>', 0).returning('total'),
    )
  },
})`

test('the types accept a right action, and refuse a misspelt column and a wrong type', async () => {
  const dir = project.write({
    '.acta/database-url': `${project.db.url}\n`,
    'actions/right.ts': source,
    'misspelt.ts': source.replace(".where('customer'", ".where('custmer'"),
    'mistyped.ts': source.replace('total: z.number()', 'total: z.boolean()'),
  })
  await runActa(['init', dir], {})
  const { code, lines } = await runActa(['types', dir], {})
  expect(code, lines.join('\n')).toBe(0)
  expect(lines.join('\n')).toContain('Wrote 2 tables')
  expect(readFileSync(join(dir, 'acta-tables.d.ts'), 'utf8')).not.toContain('acta.')

  const { stdout } = spawnSync(join(packageRoot, 'node_modules/.bin/tsc'), { cwd: dir, encoding: 'utf8' })
  expect([...new Set(stdout.match(/^\S+?(?=\(\d+,\d+\): error)/gm))], stdout).toEqual(['misspelt.ts', 'mistyped.ts'])
  expect(stdout).toContain('"custmer"')

  await project.deploy(dir)
  const { output } = await project.call('bill', { customer: 1, total: 2.5, parts: [1], details: { note: 'n' } })
  expect(output).toEqual({ total: 5 })
})
