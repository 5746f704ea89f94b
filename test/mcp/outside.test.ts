import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer as createHttpServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { createMcpHandler } from '@modelcontextprotocol/server'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { parseJson } from '../../src/base/json.ts'
import { findBlob, readBlob } from '../../src/blobs/read.ts'
import { openStorage } from '../../src/blobs/storage.ts'
import { createKey } from '../../src/identity/keys.ts'
import { createTenant } from '../../src/identity/tenants.ts'
import { readServers, toolName } from '../../src/mcp/outside/config.ts'
import { McpTools } from '../../src/mcp/outside/tools.ts'
import { createServer } from '../fixtures/mcp-server.js'
import { eventually } from '../support/bank.ts'
import { createTestDatabase } from '../support/database.ts'
import { isRunning } from '../support/is-running.ts'

const folder = mkdtempSync(join(tmpdir(), 'acta-outside-'))
const allowed = ['text.repeat', 'nul', 'picture', 'process', 'hang', 'crash']
const everything = [...allowed, 'unlisted'].map((tool) => toolName('s', tool))
const stdio = { command: process.execPath, args: [resolve('test/fixtures/mcp-server.js'), 'stdio'] }
let db
let storage

beforeAll(async () => {
  db = await createTestDatabase()
  await createTenant(db.database, 'acme')
  await createKey(db.database, { tenant: 'acme', agent: 'ada' })
  storage = await openStorage(db.database)
})
afterAll(async () => {
  rmSync(folder, { recursive: true })
  await db.drop()
})

function read(content) {
  const path = join(folder, 'servers.json')
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify({ mcpServers: content }))
  return readServers(path)
}

function open(server) {
  const tools = new McpTools(read({ s: { tools: allowed, ...server } }), storage, { report() {} })
  onTestFinished(() => tools.close())
  const call = (name, input = {}, options = {}) => {
    const {
      tenant_id = 'acme',
      agent_id = 'ada',
      granted = everything,
      signal = new AbortController().signal,
    } = options
    return tools.call(name, input, { caller: { tenant_id, agent_id }, granted, signal })
  }
  return { tools, call }
}

/** `state.intercept` answers in the server's place. */
async function serveHttp() {
  const handler = createMcpHandler(createServer)
  const state = { requests: [], intercept: undefined }
  const server = createHttpServer(async (request, response) => {
    const { method, headers } = request
    const body = method === 'POST' ? await buffer(request) : undefined
    state.requests.push({ path: request.url, key: headers.authorization })
    if (state.intercept) return state.intercept(response)
    const answer = await handler.fetch(new Request(url, { method, headers, body }))
    response.writeHead(answer.status, Object.fromEntries(answer.headers))
    for await (const bytes of answer.body ?? []) response.write(bytes)
    response.end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}/mcp`
  onTestFinished(() => server.close().closeAllConnections())
  return { url, state }
}

describe.each([
  ['stdio', async () => stdio],
  ['stdio on the 2025 protocol', async () => ({ ...stdio, args: [stdio.args[0], 'legacy'] })],
  ['HTTP', async () => ({ url: (await serveHttp()).url })],
])('over %s', (_kind, start) => {
  test('a tool is listed and called, and an oversized answer harms no later call', async () => {
    const { tools, call } = open(await start())
    expect(await tools.list(['MCP_s_text_repeat', 'MCP_s_unlisted'], 'acme')).toMatchObject([
      { name: 'MCP_s_text_repeat', input_schema: { type: 'object', required: ['text'] } },
      { name: 'MCP_read_result' },
    ])
    expect(await call('MCP_s_nul')).toEqual({ is_error: false, text: 'a\uFFFDb\uFFFD' })
    expect(await call('MCP_s_text_repeat', { text: 1 })).toMatchObject({ is_error: true })
    expect((await call('MCP_s_text_repeat', { text: 'x', times: 9 * 2 ** 20 })).text).toContain('over 8 MiB')
    expect(await call('MCP_s_text_repeat', { text: 'ab', times: 2 })).toEqual({ is_error: false, text: 'abab' })
  })
})

test('a tool needs the allow-list, the tenant and the grant, or its server hears nothing', async () => {
  const { url, state } = await serveHttp()
  const { tools, call } = open({ url, tenants: ['acme'] })
  const refused = { is_error: true, text: 'You have no such tool.' }
  expect(await call('MCP_s_unlisted')).toEqual(refused)
  expect(await call('MCP_s_nul', {}, { granted: ['MCP_s_picture'] })).toEqual(refused)
  expect(await call('MCP_s_nul', {}, { tenant_id: 'globex' })).toEqual(refused)
  expect(await tools.list(everything, 'globex')).toEqual([])
  expect(await open({ url, tools: undefined }).tools.list(everything, 'acme')).toEqual([])
  expect((await call('MCP_s_nul', parseJson('{"id": 9007199254740993}'))).text).toContain('cannot be held exactly')
  expect(state.requests).toEqual([])
})

test('a long result is read page by page, by its own agent alone, and a binary part is kept', async () => {
  const { call } = open(await serveHttp().then(({ url }) => ({ url })))
  let { text } = await call('MCP_s_text_repeat', { text: 'a😀', times: 6000 })
  const next = () => JSON.parse(/with (\{.*\})\.\]$/.exec(text)?.[1] ?? 'null')
  expect(await call('MCP_read_result', next(), { agent_id: 'bob' })).toMatchObject({ is_error: true })
  let whole = text.split('\n')[0]
  while (next()) {
    text = (await call('MCP_read_result', next())).text
    whole += text.split('\n')[0]
  }
  expect(whole).toBe('a😀'.repeat(6000))

  const blob = await findBlob(storage, 'acme', /blob ([\w-]+)/.exec((await call('MCP_s_picture')).text)[1])
  expect(blob).toMatchObject({ agent_id: 'ada', media_type: 'image/png' })
  expect([...(await buffer(await readBlob(storage, 'acme', blob)))]).toEqual([0, 1, 2])
})

test('a child gets only its own settings, is started again after a crash, and ends on close', async () => {
  const { tools, call } = open({ ...stdio, env: { OWN: 'yes' } })
  const look = async () => JSON.parse((await call('MCP_s_process')).text)
  const first = await look()
  expect(first.env.OWN).toBe('yes')
  expect(process.env.VITEST).toBeDefined()
  expect(first.env.VITEST).toBeUndefined()
  expect((await call('MCP_s_crash')).text).toContain('may have run')
  const { pid } = await look()
  expect(pid).not.toBe(first.pid)
  await tools.close()
  await eventually(() => isRunning(pid)).toBe(false)
})

test('a timeout is a result, and an abort throws its reason', async () => {
  const { url } = await serveHttp()
  expect((await open({ url, timeout_seconds: 0.05 }).call('MCP_s_hang')).text).toContain('no answer in 0.05 s')
  const stop = new AbortController()
  const hanging = open({ url }).call('MCP_s_hang', {}, { signal: stop.signal })
  stop.abort(new Error('cancelled'))
  await expect(hanging).rejects.toThrow('cancelled')
})

test('a redirect is not followed, and a server that was down is used once it is back', async () => {
  const { url, state } = await serveHttp()
  const { tools, call } = open({ url, headers: { Authorization: 'Bearer k' } })
  state.intercept = (response) => response.writeHead(307, { location: '/elsewhere' }).end()
  expect((await tools.list(['MCP_s_nul'], 'acme'))[0].description).toContain('cannot be reached')
  expect((await call('MCP_s_nul')).text).toContain('nothing ran')
  state.intercept = undefined
  expect((await call('MCP_s_nul')).is_error).toBe(false)
  state.intercept = (response) => {
    state.intercept = undefined
    response.writeHead(404).end()
  }
  expect((await call('MCP_s_nul')).is_error).toBe(false)
  expect(new Set(state.requests.map(({ path, key }) => `${path} ${key}`))).toEqual(new Set(['/mcp Bearer k']))
})

test('a server that never greets holds up no task that is stopped', async () => {
  const { url, state } = await serveHttp()
  state.intercept = () => {}
  const { tools, call } = open({ url })
  const stop = new AbortController()
  const waits = Promise.allSettled([tools.list(everything, 'acme', stop.signal), call('MCP_s_nul', {}, stop)])
  await eventually(() => state.requests.length).toBeGreaterThan(0)
  stop.abort('handed back')
  expect((await waits).map(({ reason }) => reason)).toEqual(['handed back', 'handed back'])
})

test('a command that does not exist is a result', async () => {
  expect((await open({ command: join(folder, 'missing') }).call('MCP_s_nul')).text).toContain('nothing ran')
})

test.each([
  [{ s: {} }, 'mcpServers.s.command: Give a command, or a url.'],
  [{ s: { command: 'x', tenant: ['acme'] } }, 'Unrecognized key: "tenant"'],
  [{ s: { url: 'https://a:b@example.com' } }, 'no user or password'],
  [{ s: { command: 'x', tools: ['*'] } }, 'is a pattern'],
  [{ s: { command: 'x', tools: ['a.b', 'a_b'] } }, 'Two tools would be named MCP_s_a_b'],
  [{ read: { command: 'x', tools: ['result'] } }, 'Two tools'],
  [{ s: { command: 'x', tools: ['t'.repeat(60)] } }, 'over 64 characters'],
  ['{"mcpServers": {"s": {}, "s": {}}}', 'given twice'],
  ['{"mcpServers": secret}', /no comments or trailing commas\.$/],
])('the file %j is refused', (content, cause) => {
  expect(() => read(content)).toThrow(cause)
})
