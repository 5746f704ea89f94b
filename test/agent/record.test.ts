import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { call, inTurn, openLoop } from './support.ts'

let loop: Awaited<ReturnType<typeof openLoop>>
beforeAll(async () => {
  loop = await openLoop({ project: fileURLToPath(new URL('../fixtures/exports', import.meta.url)) })
  await loop.startWorker()
})
afterAll(() => loop.close())

const card = '4111111111111111'
const agent = { actions: ['charge', 'parse', 'enrol', 'note', 'measure'] }
const storedEvents = ({ id }) =>
  loop.bank.value('select string_agg(events::text, $2) from acta.events where task_id = $1', [id, '\n'])

test('no event holds a sensitive value, nor a copy from a later step', async () => {
  const script = inTurn(
    { text: `Charging ${card}.`, ...call('charge', { card, order: 'a' }) },
    call('charge', { card, order: 'closed' }),
    call('parse', { card, order: 'a' }),
    call('charge', `{"card": "${card}"`),
    ({ results }) => `Charged ${card} for ${/token-\w+/.exec(results[0].text)[0]}.`,
  )
  const task = await loop.task(script, {}, agent)
  expect((await task.ended()).result).toMatch(/^Charged 4111\d+ for token-/)
  const stored = await storedEvents(task)
  expect(stored).toContain('Charged [masked] for [masked].')
  expect(stored).not.toMatch(/411111111|token-/)
})

test('an exact number reaches the model and the record unrounded', async () => {
  const exact = '12345678901234567890.123456789'
  const task = await loop.task(inTurn(call('measure'), 'Done.'), {}, agent)
  await task.ended()
  expect(task.asked()[1].results[0].text).toContain(exact)
  expect(await storedEvents(task)).toContain(exact)
})

test('a message that arrives during an approval stops the calls behind it', async () => {
  const calls = [...call('enrol', { card, order: 'b' }).calls, ...call('note', { text: 'Next.' }).calls]
  const task = await loop.task(inTurn({ calls }, 'Stopped.'), {}, agent)
  await task.holds('awaited_execution is not null')
  await loop.bank.post(`/tasks/${task.id}/messages`, { text: 'No note.' })
  const executions = async () => (await loop.bank.get(`/tasks/${task.id}/executions`)).body.items
  await loop.bank.post(`/executions/${(await executions())[0].execution_id}/approve`, {})
  await task.ended()
  expect(task.asked()[1].messages.slice(2)).toMatchObject([
    { text: expect.stringContaining('succeeded') },
    { text: expect.stringContaining('was not made') },
    { role: 'user', text: 'Message from teller: No note.' },
  ])
  expect(await executions()).toMatchObject([{ action: 'enrol' }])
})
