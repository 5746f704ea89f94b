import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'

export const replyMs = 1000
export const stepsPerTask = 5

interface Model extends Disposable {
  url: string
}

/** Chat Completions on loopback. Charges the user that the goal names at each step, and answers at the last. */
export async function startModel(): Promise<Model> {
  const server = createServer(async (request, response) => {
    const thinking = sleep(replyMs)
    const { messages } = (await json(request)) as { messages: { role: string; content: unknown }[] }
    const step = messages.filter(({ role }) => role === 'assistant').length + 1
    const user_id = Number(/user (\d+)/.exec(JSON.stringify(messages[1]?.content))?.[1])
    const call = { name: 'charge', arguments: JSON.stringify({ user_id, amount: step }) }
    const choice =
      step < stepsPerTask
        ? {
            message: { tool_calls: [{ id: `call_${step}`, type: 'function', function: call }] },
            finish_reason: 'tool_calls',
          }
        : { message: { content: 'Charged.' }, finish_reason: 'stop' }
    await thinking
    response.end(
      JSON.stringify({ choices: [{ index: 0, ...choice }], usage: { prompt_tokens: 200, completion_tokens: 20 } }),
    )
  })
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 2048 }), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  }
}
