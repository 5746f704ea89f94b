import { afterAll, beforeAll, expect, test } from 'vitest'
import { claimTasks } from '../../src/agent/claim.ts'
import { Journal } from '../../src/agent/journal.ts'
import { LeaseLost } from '../../src/agent/stops.ts'
import { openLoop } from './support.ts'

let loop: Awaited<ReturnType<typeof openLoop>>
beforeAll(async () => {
  loop = await openLoop()
})
afterAll(() => loop.close())

const claim = (count) => claimTasks(loop.bank.database, ['openai'], count)

test('claims the highest priority first, across agents and tenants', async () => {
  const other = await loop.bank.clientFor({ tenant: 'globex', scopes: ['admin'] })
  await other.request('PUT', '/agents/clerk', { model: 'openai:small' })
  const low = await loop.task(undefined, { priority: -1 })
  const middle = (await other.post('/tasks', { goal: 'Theirs', assignee_id: 'clerk' })).body.task_id
  const high = await loop.task(undefined, { priority: 5 })
  await loop.task(undefined, { priority: 9 }, { model: null })
  await loop.task(undefined, { priority: 9 }, { large_model: 'anthropic:large' })
  expect((await claim(2)).map(({ id }) => id)).toEqual([high.id, middle])
  expect((await claim(9)).map(({ id }) => id)).toEqual([low.id])
})

test('a worker whose lease has ended can neither store, complete nor fail the task', async () => {
  const task = await loop.task(undefined)
  const [stale] = await claim(1)
  await loop.bank.query('update acta.tasks set leased = false, due_at = now() where task_id = $1', [task.id])
  expect(await claim(1)).toMatchObject([{ id: task.id, attempt: 2 }])
  const journal = new Journal(loop.bank.database, () => false)
  for (const write of [{ turns: [{ role: 'user', text: 'Late.' }] }, { result: 'Late.' }, { park: {} }]) {
    await expect(journal.write(stale, write)).rejects.toThrow(LeaseLost)
  }
  await journal.fail(stale, { code: 'gave_up', message: 'Late.' })
  await task.holds('finished_at is null')
  expect(await task.events()).toEqual([])
})
