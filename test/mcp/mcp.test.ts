import { request } from 'node:http'
import { PassThrough, Readable } from 'node:stream'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { bridge } from '../../src/mcp/bridge.ts'
import { openBank } from '../support/bank.ts'

let bank
let listed
beforeAll(async () => {
  bank = await openBank()
  await bank.startWorker()
  listed = await bank.startApi({ ACTA_MCP_HOSTS: 'Acta.example, app.example' })
})
afterAll(() => bank.close())

const accept = 'application/json, text/event-stream'
const transports = {
  http: () =>
    new StreamableHTTPClientTransport(new URL(`${bank.api.url}/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${bank.key}` } },
    }),
  stdio: () =>
    new StdioClientTransport({
      command: process.execPath,
      args: ['bin/acta.js', 'mcp'],
      env: { ACTA_URL: bank.api.url, ACTA_KEY: bank.key },
    }),
}

describe.each([
  ['http', '2025-11-25'],
  ['http', '2026-07-28'],
  ['stdio', '2025-11-25'],
  ['stdio', '2026-07-28'],
])('%s, %s', (way, revision) => {
  test('the official client lists and calls', async () => {
    const client = new Client(
      { name: 'test', version: '1' },
      revision === '2026-07-28' ? { versionNegotiation: { mode: { pin: revision } } } : {},
    )
    await client.connect(transports[way]())
    try {
      expect(client.getNegotiatedProtocolVersion()).toBe(revision)
      const { tools } = await client.listTools()
      expect(tools.find(({ name }) => name === 'balance').annotations).toEqual({
        readOnlyHint: true,
        destructiveHint: false,
        idempotentHint: true,
        openWorldHint: false,
      })
      const account_id = await bank.account()
      const done = await client.callTool({ name: 'deposit', arguments: { account_id, amount: 5 } })
      expect(done).toMatchObject({ isError: false, structuredContent: { status: 'success' } })
      const refused = await client.callTool({ name: 'withdraw', arguments: { account_id, amount: 6 } })
      expect(refused).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('precondition') }] })
      expect(await bank.balance(account_id)).toBe(5)
      const read = await client.callTool({
        name: 'acta_get_execution',
        arguments: { id: done.structuredContent.execution_id },
      })
      expect(read.content).toEqual(done.content)
    } finally {
      await client.close()
    }
  })
})

test.each(['{"number":9007199254740993}', `{"number":0.${'1234567891'.repeat(4)}}`, '{"text":7}', '"secret"'])(
  'the arguments %s are refused and recorded',
  async (input) => {
    const recorded = () =>
      bank.value(`select count(*)::integer from acta.events where data = '{"tool":"echo","outcome":"invalid_input"}'`)
    const before = await recorded()
    const { body } = await bank.post(
      '/mcp',
      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":${input}}}`,
      { accept },
    )
    expect(body.result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('invalid_input') }] })
    expect(await recorded()).toBe(before + 1)
  },
)

test.each([
  [{}, 200],
  [{ authorization: '' }, 401],
  [{ host: 'other.example' }, 403],
  [{ origin: 'http://other.example' }, 403],
  [{ origin: 'null' }, 403],
  [{ host: 'acta.example', 'x-forwarded-for': '127.0.0.1' }, 200],
  [{ host: 'other.example', origin: 'http://other.example', 'x-forwarded-for': '127.0.0.1' }, 403],
])('the headers %j give %i', async (given, status) => {
  expect(await pingStatus(bank.api, given)).toBe(status)
})

test.each([
  [{}, 200],
  [{ host: 'acta.example:8443', origin: 'https://app.example' }, 200],
  [{ host: 'acta.example', origin: 'https://sub.app.example' }, 403],
  [{ host: 'other.example', 'x-forwarded-for': '127.0.0.1' }, 403],
])('with ACTA_MCP_HOSTS, the headers %j give %i', async (given, status) => {
  expect(await pingStatus(listed, given)).toBe(status)
})

function pingStatus({ url }, given) {
  const headers = { accept, 'content-type': 'application/json', authorization: `Bearer ${bank.key}`, ...given }
  return new Promise((resolve, reject) => {
    request(`${url}/mcp`, { method: 'POST', headers }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end('{"jsonrpc":"2.0","id":1,"method":"ping"}')
  })
}

test('subscriptions/listen is refused, and the bridge ends', async () => {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientInfo': { name: 'test', version: '1' },
    'io.modelcontextprotocol/clientCapabilities': {},
  }
  const params = { _meta, notifications: { toolsListChanged: true } }
  const line = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'subscriptions/listen', params })
  const output = new PassThrough()
  await bridge(bank.api.url, bank.key, Readable.from([line], { objectMode: false }), output)
  expect(JSON.parse(output.read())).toMatchObject({ id: 1, error: { message: expect.stringMatching(/subscription/i) } })
})

test('function calling lists by scope, and runs a tool once for a key', async () => {
  const reader = await bank.clientFor({ scopes: ['read'] })
  const names = (await reader.get('/tools?format=openai')).body.tools.map((tool) => tool.function.name)
  expect(names).toContain('acta_get_state')
  expect(names).not.toContain('deposit')
  expect(names).not.toContain('acta_preview_action')
  const input = { account_id: await bank.account(), amount: 5 }
  expect((await reader.post('/tools/deposit', input)).body.is_error).toBe(true)
  const call = () => bank.post('/tools/deposit', input, { 'idempotency-key': 'call_1' })
  expect((await call()).body.status).toBe('success')
  expect((await call()).body.text).toContain('nothing ran again')
  expect(await bank.balance(input.account_id)).toBe(5)
  expect((await bank.post('/tools/acta_validate_action', { name: 'deposit', input })).body.text).toContain(
    '"valid":true',
  )
})

test('unfinished work is neither a success nor an error', async () => {
  const { body } = await bank.post('/tools/deposit?wait=0', { account_id: await bank.account(), amount: 5 })
  expect(body).toMatchObject({ is_error: false, status: 'pending' })
  expect(body.text).toMatch(new RegExp(`^NOT DONE YET.*${body.execution_id}.*Do not call deposit again`))
})

test('concurrent calls with one id each get their own answer, as their own key', async () => {
  const reader = await bank.clientFor({ scopes: ['read'] })
  const headers = { accept, 'mcp-protocol-version': '2025-11-25' }
  await Promise.all(
    [bank, reader, bank, reader, bank].map(async (client, index) => {
      const params = { name: 'echo', arguments: { text: `call-${index}` } }
      const { body } = await client.post('/mcp', { jsonrpc: '2.0', id: 'same', method: 'tools/call', params }, headers)
      expect(body.id).toBe('same')
      expect(body.result.content[0].text).toContain(client === reader ? 'forbidden' : `call-${index}`)
    }),
  )
})
