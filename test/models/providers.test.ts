import { afterAll, afterEach, describe, expect, test, vi } from 'vitest'
import { chatModels } from '../../src/cli/settings/models.ts'
import { maxReplyBytes } from '../../src/models/post.ts'
import { connectModels } from '../../src/models/providers.ts'
import { startModels } from '../support/models.ts'

const mock = await startModels()
afterAll(() => mock.close())
afterEach(() => vi.unstubAllEnvs())

const hello = { role: 'user', text: 'Hello' }
const result = (call_id, text = 'ok') => ({ role: 'tool', call_id, name: 'pay', text, is_error: false })

test('only a key or a base URL of ours sets a provider up', async () => {
  vi.stubEnv('OPENAI_API_KEY', 'foreign')
  expect(await chatModels({})).toBeUndefined()
  expect((await chatModels({ ACTA_ANTHROPIC_API_KEY: 'key' })).providers).toEqual(['anthropic'])
  const models = await chatModels({ ACTA_OPENAI_BASE_URL: mock.url })
  const asking = models.ask({ model: 'anthropic:m', system: '', messages: [hello], tools: [] })
  await expect(asking).rejects.toMatchObject({ kind: 'permanent', message: expect.stringContaining('No provider') })
})

describe.each(['openai', 'anthropic'])('%s', (provider) => {
  const ask = (reply, request = {}, models = mock.models) => {
    mock.script = () => reply
    return models.ask({ model: `${provider}:small:7b`, system: 'Be brief.', messages: [hello], tools: [], ...request })
  }
  const asked = () => mock.requests.at(-1)

  test('sends the prompt and the key, and counts tokens', async () => {
    const reply = await ask({ text: 'Hi', input_tokens: 12, output_tokens: 3 })
    expect(reply).toMatchObject({ text: 'Hi', calls: [], finish: 'done', input_tokens: 12, output_tokens: 3 })
    expect(asked()).toMatchObject({ provider, model: 'small:7b', system: 'Be brief.', messages: [hello] })
    expect(asked().headers.authorization ?? asked().headers['x-api-key']).toContain(`${provider}-test-key`)
  })

  test("ignores the SDK's own variables", async () => {
    for (const name of ['OPENAI', 'ANTHROPIC']) {
      vi.stubEnv(`${name}_API_KEY`, 'foreign')
      vi.stubEnv(`${name}_BASE_URL`, `${mock.url}/foreign`)
    }
    await ask('Hi', {}, connectModels({ [provider]: { url: `${mock.url}/` } }))
    expect(JSON.stringify(asked().headers)).not.toContain('foreign')
  })

  test.each([
    '{"id":9007199254740993,"amount":1234567890123456789012345678901234567890.5}',
    '{"input":{"input":["}\\"{","$&"]},"raw":"x"}',
    '{"text":"\\\\u0000 \\ud83d\\ude00"}',
    '{"__proto__":{"a":1}}',
  ])('keeps the arguments %s, there and back', async (text) => {
    const { calls } = await ask({ text: '"input"', calls: [{ id: 'a', name: 'pay', arguments: text }] })
    expect(calls).toEqual([{ id: 'a', name: 'pay', arguments: text }])
    await ask('Done', { messages: [hello, { role: 'assistant', text: '', calls }, result('a')] })
    expect(asked().raw).toContain(provider === 'openai' ? JSON.stringify(text) : text)
  })

  test('bad calls come back as calls, and can be sent in the history', async () => {
    const bad = [
      { id: 'same', name: 'no such.tool', arguments: '{"a": ' },
      { id: 'same', name: '', arguments: '[1]' },
      { id: `odd:${'x'.repeat(50)}`, name: 'pay', arguments: '{}' },
    ]
    const { calls } = await ask({ calls: bad })
    expect(calls.map(({ name }) => name)).toEqual(['no such.tool', '', 'pay'])
    const step = [{ role: 'assistant', text: ' ', calls }, ...calls.map(({ id }) => result(id, ''))]
    await ask('Done', { messages: [hello, ...step, ...step, { role: 'assistant', text: '', calls: [] }, hello] })
    expect(new Set(asked().results.map(({ call_id }) => call_id)).size).toBe(6)
    expect(asked().messages[1].calls[1].arguments).toBe('{"invalid_arguments":"[1]"}')
  })

  test('replaces NUL and lone surrogates', async () => {
    const call = { id: 'a\0', name: 'b\ud800', arguments: '{"a":"\\u0000\\ud800 \\udc00"}' }
    expect(await ask({ text: 'a\0b\udc00\\u0000', calls: [call] })).toMatchObject({
      text: 'a\uFFFDb\uFFFD\\u0000',
      calls: [{ id: 'a\uFFFD', name: 'b\uFFFD', arguments: '{"a":"\uFFFD\uFFFD \uFFFD"}' }],
    })
  })

  test('reports empty, cut-off and refused replies, and estimates missing counts', async () => {
    expect(await ask({})).toMatchObject({ text: '', calls: [], finish: 'done' })
    expect(await ask({ text: 'Hal', finish: 'cut_off' })).toMatchObject({ finish: 'cut_off' })
    expect(await ask({ finish: 'refused' })).toMatchObject({ finish: 'refused' })
    expect(await ask({ text: 'x'.repeat(40), output_tokens: -5 })).toMatchObject({ output_tokens: 10 })
  })

  test('makes schemas acceptable', async () => {
    const input_schema = { anyOf: [{ required: ['list'] }], properties: { list: { type: 'array' } } }
    await ask('Done', { tools: [{ name: 'pay', description: 'Pays.', input_schema }] })
    const [tool] = asked().tools
    expect(tool.input_schema).toEqual({ type: 'object', properties: { list: { type: 'array', items: {} } } })
    expect(tool.description).toContain('{"anyOf":[{"required":["list"]}]}')
  })

  test.each([
    ['429', { status: 429, headers: { 'retry-after': '7' } }, 'transient', 7000],
    ['retry-after-ms', { status: 429, headers: { 'retry-after-ms': '250' } }, 'transient', 250],
    ['500', { status: 500 }, 'transient'],
    ['529', { status: 529, error: { type: 'overloaded_error' } }, 'transient'],
    ['a broken connection', { respond: (response) => response.destroy() }, 'transient'],
    ['half a reply', { respond: (response) => response.write('{"', () => response.destroy()) }, 'transient'],
    ['a page', { respond: (response) => response.end('<html>') }, 'transient'],
    ['no quota', { status: 429, error: { code: 'insufficient_quota' } }, 'permanent'],
    ['a spend cap', { status: 429, error: { details: { error_code: 'enforced_spend_limit_reached' } } }, 'permanent'],
    ['a bad key', { status: 401, error: { message: `Incorrect key ${provider}-test-key` } }, 'permanent'],
    ['a redirect', { status: 307, headers: { location: `${mock.url}/messages` } }, 'permanent'],
    ['a huge reply', { text: 'x'.repeat(maxReplyBytes) }, 'permanent'],
    ['a long context', { status: 400, error: { code: 'context_length_exceeded' } }, 'too_long'],
    ['a long prompt', { status: 400, error: { message: 'prompt is too long: 200001 tokens' } }, 'too_long'],
    ['413', { status: 413 }, 'too_long'],
  ])('sorts %s after one attempt', async (_, reply, kind, retryAfterMs = 0) => {
    const before = mock.requests.length
    const failure = await ask(reply).catch((error) => error)
    expect(failure).toMatchObject({ name: 'ModelFailure', kind, retryAfterMs })
    expect(failure.message).not.toMatch(/test-key|127\.0/)
    expect(mock.requests.length).toBe(before + 1)
  })

  test("stops with the signal's reason", async () => {
    const stop = new AbortController()
    await expect(ask({ respond: () => stop.abort('stopped') }, { signal: stop.signal })).rejects.toBe('stopped')
  })

  test('the mock refuses a call without its result, and a bad tool name', async () => {
    const messages = [hello, { role: 'assistant', text: '', calls: [{ id: 'a', name: 'pay', arguments: '{}' }] }, hello]
    await expect(ask('Done', { messages })).rejects.toMatchObject({ kind: 'permanent' })
    await expect(ask('Done', { tools: [{ name: 'a.b', description: '', input_schema: {} }] })).rejects.toThrow('400')
    expect(mock.refused.slice(-2)).toEqual(['a call has no result', 'bad tool name a.b'])
  })

  test('the deadline covers the body', async () => {
    const slow = await startModels(() => ({ respond: (response) => response.write('{') }))
    const failure = await ask('', {}, connectModels({ [provider]: { url: slow.url }, timeoutMs: 100 })).catch((e) => e)
    await slow.close()
    expect(failure).toMatchObject({ kind: 'transient', message: 'The model did not answer in time.' })
  })
})
