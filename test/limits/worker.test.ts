import { afterAll, beforeAll, expect, test } from 'vitest'
import { call, inTurn, openLoop } from '../agent/support.ts'
import { cappedEnv, list, long, mib, peakMib } from './support.ts'

let loop
let worker
beforeAll(async () => {
  loop = await openLoop()
  worker = await loop.bank.startWorker({ ...loop.mock.env, ...cappedEnv })
})
afterAll(() => loop.close())

test.each([4, 40])("a model's reply of over %i MiB fails its task, and the worker goes on", async (size) => {
  const task = await loop.task(inTurn(long(size * mib)))
  expect((await task.ended()).error.message).toContain('4 MiB')
  expect((await (await loop.task(inTurn('Done.'))).ended()).status).toBe('completed')
  expect(peakMib(worker.pid)).toBeLessThan(400)
})

test("a model's arguments of too many parts are handed back", async () => {
  const task = await loop.task(inTurn(call('deposit', `{"amount":${list(260_000, '{}')}}`), 'No.'))
  await task.ended()
  expect(JSON.stringify(await task.events())).toMatch(/more than 250000 objects/)
  expect(peakMib(worker.pid)).toBeLessThan(400)
})
