import * as fc from 'fast-check'
import { afterAll, beforeAll, expect, inject, test } from 'vitest'
import { openBank } from '../support/bank.ts'
import { awkwardText, check } from './support.ts'

const traceId = 'a'.repeat(32)
const lists = Object.entries(JSON.parse(inject('openApiDocument')).paths)
  .filter(([, { get }]) => get?.parameters?.some(({ name }) => name === 'cursor'))
  .map(([path]) => path)

let bank
let ids
beforeAll(async () => {
  bank = await openBank()
  await bank.startWorker()
  const create = async (path, body) => (await bank.post(path, body)).body
  for (const counter of ['a', 'a', 'A', 'a b', "'", '%', '_', '\\', 'é', '😀', '&cursor=']) {
    await bank.run('count', { counter }, { traceparent: `00-${traceId}-${'b'.repeat(16)}-01` })
  }
  const task = await create('/tasks', { goal: 'a' })
  ids = {
    actions: 'count',
    traces: traceId,
    states: (await bank.get('/states')).body.items[0].state_key,
    tasks: task.task_id ?? task.id,
    projects: (await create('/projects', { name: 'a' })).project_id,
    memories: (await create('/memories', { content: 'a' })).memory_id,
    conversations: (await create('/conversations', {})).conversation_id,
  }
})
afterAll(() => bank.close())

const urlOf = (path) => path.replace(/\{\w+\}/, encodeURIComponent(ids[path.split('/')[1]]))

const digits = fc.oneof(fc.nat(), fc.bigInt({ min: -1n, max: 2n ** 70n }), fc.constantFrom(2 ** 31, 2 ** 53 - 1, '1e3'))
const cursor = fc.oneof(
  awkwardText,
  digits,
  fc.uuid(),
  fc.constantFrom('\0', '-'.repeat(36)),
  fc.tuple(digits, fc.nat(9), fc.oneof(fc.uuid(), fc.constant('-'.repeat(36))), digits).map((parts) => parts.join('_')),
)

test.each(lists)('%s gives a page for any cursor, or names the cursor as the fault', async (path) => {
  expect((await bank.get(urlOf(path))).status).toBe(200)
  await check(
    25,
    fc.asyncProperty(cursor, async (cursor) => {
      const { status, body } = await bank.get(`${urlOf(path)}?cursor=${encodeURIComponent(cursor)}`)
      if (status !== 200) expect(body).toMatchObject({ status: 422, errors: [{ path: 'cursor' }] })
    }),
  )
})

test.each(['/executions', '/states', `/traces/${traceId}`])('pages of any sizes add up to all of %s', async (path) => {
  const { items } = (await bank.get(`${path}?limit=200`)).body
  expect(items.length).toBeGreaterThan(9)
  await check(
    4,
    fc.asyncProperty(fc.iterator(fc.integer({ min: 1, max: 6 }), { minLength: Infinity }), async (sizes) => {
      const seen = []
      let after = ''
      for (const size of sizes) {
        const { body } = await bank.get(`${path}?limit=${size}${after}`)
        seen.push(...body.items)
        if (body.next_cursor === null || seen.length > items.length) break
        after = `&cursor=${encodeURIComponent(body.next_cursor)}`
      }
      expect(seen).toEqual(items)
    }),
  )
})
