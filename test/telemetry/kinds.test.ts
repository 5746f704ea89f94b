import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'

test("an action's kind comes from its statements, and its target from its kind, unless it names them", async () => {
  const bank = await openBank({ project: fileURLToPath(new URL('../fixtures/telemetry/kinds', import.meta.url)) })
  onTestFinished(() => bank.close())
  await bank.startWorker()
  for (const name of ['add', 'edit', 'remove', 'show', 'trash']) await bank.run(name, {})
  await eventually(async () => (await bank.get('/stats')).body.total.count).toBe(5)

  const { actions, kinds } = (await bank.get('/stats')).body
  expect(actions).toMatchObject([
    { action: 'add', kind: 'create', target_ms: 100 },
    { action: 'edit', kind: 'update', target_ms: 100 },
    { action: 'remove', kind: 'delete', target_ms: 200 },
    { action: 'show', kind: 'read', target_ms: 50 },
    { action: 'trash', kind: 'delete', target_ms: 600_000, met_target: 1 },
  ])
  expect(kinds).toMatchObject({ create: { count: 1 }, read: { count: 1 }, update: { count: 1 }, delete: { count: 2 } })
})
