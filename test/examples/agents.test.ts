import { execFile } from 'node:child_process'
import { resolve } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { openBank } from '../support/bank.ts'
import { startModels } from '../support/models.ts'

let shop
let mock

beforeAll(async () => {
  mock = await startModels()
  shop = await openBank({ project: resolve('examples/retail'), apiEnv: mock.env })
  await shop.startWorker({ ...mock.env, ACTA_MCP_SERVERS: 'examples/research/mcp-servers.json' })
})
afterAll(() => Promise.all([shop?.close(), mock.close()]))

async function runScript(path, MODEL) {
  const env = { ACTA_URL: shop.api.url, ACTA_KEY: shop.key, MODEL }
  return (await promisify(execFile)(process.execPath, [path], { env })).stdout
}

const call = (name, input = {}) => ({ calls: [{ name, arguments: input }] })

test('the support agent cancels an order, and is offered every action but the import', async () => {
  mock.script = ({ step, results }) =>
    [
      call('get_order_details', { order_id: '#1' }),
      call('cancel_pending_order', { order_id: '#1', reason: 'ordered by mistake' }),
    ][step] ?? results[1].text
  expect(await runScript('examples/retail/support.js', 'openai:small')).toMatch(/^cancel_pending_order .* succeeded/)
  expect((await shop.run('get_order_details', { order_id: '#1' })).output.status).toBe('cancelled')

  const { system, task, tools } = mock.requests.at(-1)
  expect(system).toContain('Act only for that customer')
  expect(task).toContain('customer-1')
  const deployed = (await shop.get('/tools?format=anthropic')).body.tools.map(({ name }) => name)
  const withheld = deployed.filter((name) => !name.startsWith('acta_') && !tools.some((tool) => tool.name === name))
  expect(withheld).toEqual(['import_records'])
})

test("the research team carries a document's figures to the answer, through the project's memory", async () => {
  const wait = call('acta_wait_for_subtasks')
  const recall = call('acta_search_memories', { query: 'insulation' })
  const store = (system, content, source) =>
    call('acta_store_memory', { content, source, project_id: /project_id ([\w-]+)/.exec(system)[1] })
  const planner = [
    () => call('acta_create_subtask', { goal: 'What did insulation save?', assignee_id: 'researcher' }),
    () => wait,
    () => call('acta_create_subtask', { goal: 'Check the findings on insulation.', assignee_id: 'reviewer' }),
    () => wait,
    () => recall,
    (found) => found,
  ]
  const researcher = [
    () => call('MCP_library_search', { query: 'roof insulation' }),
    (found) => call('MCP_library_fetch', { name: found.split(':')[0] }),
    (document, system) => store(system, document, 'insulation.md'),
    () => 'Stored.',
  ]
  const reviewer = [
    () => recall,
    () => call('MCP_library_fetch', { name: 'weather.md' }),
    (document, system) => store(system, document, 'weather.md'),
    () => 'It holds.',
  ]
  const roleOf = (system) =>
    system.includes('You lead') ? planner : system.includes('You check') ? reviewer : researcher
  mock.script = ({ system, step, results }) => roleOf(system)[step](results.at(-1)?.text, system)
  mock.requests.length = 0

  const answer = await runScript('examples/research/research.js', 'anthropic:small')
  expect(answer).toContain('from 12,400 to 9,400')
  expect(answer).toContain('a tenth milder')
  const lastOf = (role) => mock.requests.findLast(({ system }) => roleOf(system) === role)
  expect(lastOf(reviewer).results[0].text).toContain('from 12,400 to 9,400')
  expect(lastOf(planner).tools.filter(({ name }) => name.startsWith('MCP_'))).toEqual([])
  expect(mock.requests.flatMap(({ results }) => results).filter(({ is_error }) => is_error)).toEqual([])
})
