import { existsSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openBank } from '../support/bank.ts'
import { startModels } from '../support/models.ts'

const recording = new URL('../../../shared/airline/conversations.jsonl', import.meta.url)
const project = fileURLToPath(new URL('../fixtures/playback', import.meta.url))

const callsIn = (messages) =>
  messages
    .flatMap(({ tool_calls }) => tool_calls ?? [])
    .map(({ id, function: called }) => ({ id, name: called.name, input: JSON.parse(called.arguments) }))

/** Each turn of the customer that got a reply, up to the next. One that ends in a handover gets a closing answer. */
function exchangesOf(messages) {
  const exchanges = []
  for (const message of messages) {
    if (message.role === 'user') exchanges.push([])
    exchanges.at(-1).push(message)
  }
  if (messages.at(-1).role === 'tool') exchanges.at(-1).push({ role: 'assistant', content: 'Handed over.' })
  return exchanges.filter(({ length }) => length > 1)
}

const comparable = (message, resultOf = (content) => content) => ({
  role: message.role,
  content: message.role === 'tool' ? resultOf(message.content) : (message.content ?? ''),
  answers: message.tool_call_id,
  calls: callsIn([message]),
})

test.skipIf(!existsSync(recording))(
  'recorded conversations come back from the trace and the chat export',
  async () => {
    const lines = readFileSync(recording, 'utf8').trim().split('\n')
    const conversations = lines.map((line) => JSON.parse(line).messages)
    const fieldsByTool = {}
    for (const { name, input } of callsIn(conversations.flat())) {
      fieldsByTool[name] = [...new Set([...(fieldsByTool[name] ?? []), ...Object.keys(input)])]
    }
    vi.stubEnv('PLAYBACK_TOOLS', JSON.stringify(fieldsByTool))
    const bank = await openBank({ project })
    onTestFinished(() => bank.close())

    // A conversation has an agent and a trace of its own, and each turn of its customer is a task.
    const playing = new Map()
    const mock = await startModels(async ({ model: agent, step }) => {
      const [reply, result] = playing.get(agent).slice(1 + 2 * step)
      if (result) await bank.query('insert into next_results values ($1, $2)', [agent, result.content])
      const calls = reply.tool_calls?.map((call) => ({ id: call.id, ...call.function }))
      return { text: reply.content ?? undefined, calls }
    })
    onTestFinished(() => mock.close())
    await bank.startWorker(mock.env)

    const played = new Map()
    async function play(messages, index) {
      const agent = `airline-${index}`
      const model = `${index % 2 ? 'anthropic' : 'openai'}:${agent}`
      const put = await bank.request('PUT', `/agents/${agent}`, { model, actions: Object.keys(fieldsByTool) })
      expect(put.status, put.text).toBeLessThan(300)
      const trace = (index + 1).toString(16).padStart(32, '0')
      const traceparent = `00-${trace}-00f067aa0ba902b7-01`
      for (const exchange of exchangesOf(messages)) {
        playing.set(agent, exchange)
        const { body } = await bank.post('/tasks', { goal: exchange[0].content, assignee_id: agent }, { traceparent })
        const ended = await bank.get(`/tasks/${body.task_id}?wait=60`)
        expect(ended.body, ended.text).toMatchObject({ status: 'completed', result: exchange.at(-1).content })
        played.set(body.task_id, exchange)
      }
      const { items } = (await bank.get(`/traces/${trace}?limit=500`)).body
      const calls = callsIn(messages)
      const decided = items.filter(({ type, tool }) => type === 'decision' && tool)
      expect(decided.map((item) => ({ id: item.tool_call_id, name: item.tool, input: item.parameters }))).toEqual(calls)
      const executed = items.filter(({ type }) => type === 'execution')
      expect(executed).toMatchObject(calls.map(({ name, input }) => ({ action: name, input, status: 'success' })))
      return decided.length
    }
    const counts = await Promise.all(conversations.map(play))
    expect(counts.reduce((sum, count) => sum + count)).toBe(282)
    expect(mock.refused).toEqual([])

    const exported = await bank.acta('export', '--tenant', 'acme', '--format', 'chat')
    const chats = exported.lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line))
    expect(chats.map(({ task_id }) => task_id).sort()).toEqual([...played.keys()].sort())
    for (const { task_id, messages } of chats) {
      expect(messages.map((message) => comparable(message, (content) => JSON.parse(content).result))).toEqual(
        played.get(task_id).map((message) => comparable(message)),
      )
    }
    expect(callsIn(chats.flatMap(({ messages }) => messages))).toHaveLength(282)
  },
  120_000,
)
