import { generateText, stepCountIs } from 'ai'
import { MockLanguageModelV4 } from 'ai/test'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { actionTools } from '../../src/client/ai.ts'
import { createClient } from '../../src/client/index.ts'
import { openBank } from '../support/bank.ts'

let bank
let client

beforeAll(async () => {
  bank = await openBank()
  await bank.startWorker()
  client = createClient({ url: bank.api.url, key: bank.key })
})
afterAll(() => bank?.close())

/** What a model is told after each of `count` calls, all of which have the id call_0. */
async function converse(tools, toolName, input, count = 1) {
  const call = { type: 'tool-call', toolCallId: 'call_0', toolName, input: JSON.stringify(input) }
  let step = 0
  const model = new MockLanguageModelV4({
    doGenerate: async () => ({
      ...(step++ < count
        ? { content: [call], finishReason: { unified: 'tool-calls' } }
        : { content: [{ type: 'text', text: 'Done.' }], finishReason: { unified: 'stop' } }),
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    }),
  })
  await generateText({ model, tools, prompt: 'Go.', stopWhen: stepCountIs(count + 1) })
  const told = model.doGenerateCalls.at(-1).prompt.filter(({ role }) => role === 'tool')
  return told.map(({ content }) => content[0].output)
}

test('a reused call id is a new call, in another step or conversation', async () => {
  const input = { account_id: await bank.account(), amount: 5 }
  const tools = await actionTools(client)
  await converse(tools, 'deposit', input, 2)
  expect(await converse(tools, 'deposit', input)).toEqual([
    { type: 'text', value: expect.stringContaining('succeeded') },
  ])
  expect(await bank.balance(input.account_id)).toBe(15)
})

test('a named conversation can be replayed without a second effect', async () => {
  const input = { account_id: await bank.account(), amount: 5 }
  for (const conversationId of ['één', 'één', 'two']) {
    await converse(await actionTools(client, { conversationId }), 'deposit', input)
  }
  expect(await bank.balance(input.account_id)).toBe(10)
})

test.each([
  ['withdraw', 11, 'error-text', 'The balance is too low.'],
  ['withdraw', 'five', 'error-text', 'amount'],
  ['pay-guarded', 9, 'text', 'NOT DONE YET'],
])('%s of %s does not read as a success', async (action, amount, type, text) => {
  const account_id = await bank.account(10)
  const told = await converse(await actionTools(client), action, { account_id, amount })
  expect(told).toEqual([{ type, value: expect.stringContaining(text) }])
  expect(await bank.balance(account_id)).toBe(10)
})

test('an unknown outcome does not invite a second call', async () => {
  const losing = async (request) => {
    const response = await fetch(request)
    if (request.method === 'POST') throw new Error('The answer was lost.')
    return response
  }
  const tools = await actionTools(createClient({ url: bank.api.url, key: bank.key, retries: 0, fetch: losing }))
  const told = await converse(tools, 'deposit', { account_id: await bank.account(), amount: 5 })
  expect(told).toEqual([{ type: 'error-text', value: expect.stringContaining('Do not call it again') }])
})

test('the model sees exact numbers', async () => {
  const account_id = await bank.account('12345678901234567.89')
  const [{ value }] = await converse(await actionTools(client), 'balance', { account_id })
  expect(value).toContain('12345678901234567.89')
})
