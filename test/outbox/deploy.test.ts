import { expect, test } from 'vitest'
import { formatDeployReport } from '../../src/actions/deploy/report.ts'
import { createDestination, removeDestination, updateDestination } from '../../src/outbox/destinations.ts'
import { actionFile, useProject } from '../actions/deploy-support.ts'

const project = useProject('create table items (id integer primary key)')

const deploy = (call, parts = '') =>
  project.deploy(
    project.write({
      'actions/a.ts': actionFile(
        'a',
        `input: z.object({ id: z.int(), to: z.string() }), ${parts} effect: ({ input, step }) => { ${call} }`,
      ),
      'actions/done.ts': actionFile('done', 'input: z.object({ id: z.int() }), effect: () => {}'),
    }),
  )

test.each([
  ['step.send(input.to, {})', 'plain text'],
  ["step.send('https://example.com', {})", 'plain text'],
  ["step.send('shop', {}, { onReply: 'dome' })", 'no action "dome" for onReply'],
  ["step.send('shop', {}, { onFailure: 'done' })", 'done needs the field "id". Add it to the context'],
  ["step.send('shop', {}, { onReply: 'done', context: { id: 1, idd: 2 } })", 'takes "idd"'],
  ["step.send('shop', {}, { onReply: 'done', context: { id: 1, reply: 2 } })", 'Rename it'],
  ["step.send('shop', {}, { onReply: 'done', context: input })", 'field by field'],
  ["step.send('shop', {}, { url: 'x' })", 'no part "url"'],
])('deploy refuses %s', async (call, message) => {
  await expect(deploy(call)).rejects.toThrow(message)
})

test('a read-only action cannot send', async () => {
  await expect(deploy("step.send('shop', {})", 'readOnly: true,')).rejects.toThrow('readOnly')
})

test('deploy takes any payload, and warns until the destination exists', async () => {
  const calls = "step.send('shop', input); step.send('shop', null); step.send('shop', 'text'); step.send('shop', [1])"
  expect(formatDeployReport(await deploy(calls))).toContain('acta destinations create shop')
  await createDestination(project.db.database, 'shop', { url: 'http://127.0.0.1/hook' })
  expect(formatDeployReport(await deploy(calls))).not.toContain('warning')
})

test.each([
  [{ url: 'ftp://127.0.0.1' }, 'must look like'],
  [{ url: 'http://user:secret@127.0.0.1' }, 'Authorization header'],
  [{ headers: ['X: a\r\nY: b'] }, 'printable ASCII'],
  [{ headers: ['Webhook-Id: 1'] }, "Acta's to set"],
  [{ headers: ['X-A: 1', 'x-a: 2'] }, 'given twice'],
  [{}, 'Give a setting'],
  [{ concurrency: 1 }, 'no destination'],
])('a destination cannot be given %j', async (settings, message) => {
  await expect(updateDestination(project.db.database, 'unknown', settings)).rejects.toThrow(message)
})

test('a name is taken until its destination is removed', async () => {
  const create = () => createDestination(project.db.database, 'twice', { url: 'http://127.0.0.1/hook' })
  const first = await create()
  await expect(create()).rejects.toThrow('exists')
  await removeDestination(project.db.database, 'twice')
  expect(await create()).not.toBe(first)
})
