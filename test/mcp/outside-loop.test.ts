import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'
import { isRunning } from '../support/is-running.ts'
import { startModels } from '../support/models.ts'

const folder = mkdtempSync(join(tmpdir(), 'acta-outside-'))
const ACTA_MCP_SERVERS = join(folder, 'servers.json')
let bank
let mock

beforeAll(async () => {
  const server = { command: process.execPath, args: [resolve('test/fixtures/mcp-server.js'), 'stdio'] }
  const mcpServers = {
    ours: { ...server, tools: ['process', 'text.repeat'], tenants: ['acme'] },
    theirs: { ...server, tools: ['process'], tenants: ['globex'] },
  }
  writeFileSync(ACTA_MCP_SERVERS, JSON.stringify({ mcpServers }))
  mock = await startModels()
  bank = await openBank({ apiEnv: mock.env })
  const tools = ['MCP_ours_process', 'MCP_ours_text_repeat', 'MCP_theirs_process']
  await bank.request('PUT', '/agents/reader', { model: 'openai:small', tools })
})
afterAll(async () => {
  rmSync(folder, { recursive: true })
  await Promise.all([bank?.close(), mock.close()])
})

test.each(['SIGTERM', 'SIGKILL'])(
  "a task uses its tenant's server, which has no secrets and ends on %s",
  async (signal) => {
    const worker = await bank.startWorker({ ...mock.env, ACTA_MCP_SERVERS })
    mock.script = ({ step, results }) => {
      if (step === 0) return { calls: [{ name: 'MCP_ours_process' }, { name: 'MCP_theirs_process' }] }
      if (step === 1) return { calls: [{ name: 'MCP_ours_text_repeat', arguments: { text: 'x', times: 8003 } }] }
      if (step === 2) return { calls: [{ name: 'MCP_read_result', arguments: /\{.*\}/.exec(results[2].text)[0] }] }
      return results[3].text
    }
    const { task_id } = (await bank.post('/tasks', { goal: 'Read.', assignee_id: 'reader' })).body
    const { result } = (await bank.get(`/tasks/${task_id}?wait=45`)).body
    expect(result).toBe('xxx\n[Characters 8000 to 8003 of 8003. End.]')

    const { results, tools } = mock.requests.at(-1)
    expect(tools.map(({ name }) => name)).not.toContain('MCP_theirs_process')
    expect(results[1].text).not.toContain('pid')
    const { pid, env } = JSON.parse(results[0].text)
    expect(Object.keys(env).filter((name) => /ACTA|DATABASE/.test(name))).toEqual([])
    expect(isRunning(pid)).toBe(true)
    await worker.stop(signal)
    await eventually(() => isRunning(pid)).toBe(false)
  },
)

test('a worker refuses to start on a file that it cannot read', async () => {
  const starting = bank.startWorker({ ...mock.env, ACTA_MCP_SERVERS: join(folder, 'missing.json') })
  await expect(starting).rejects.toThrow('which ACTA_MCP_SERVERS names')
})
