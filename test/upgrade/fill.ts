import { cp, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { until } from '../chaos/until.ts'
import { startEmbeddingEndpoint } from '../support/embeddings.ts'
import { startModels } from '../support/models.ts'
import { runActa, startService } from '../support/processes.ts'
import { startReceiver } from './receiver.ts'

const project = fileURLToPath(new URL('../fixtures/dumps/project', import.meta.url))

/** Uses every feature through the command line and the API, and leaves work of each kind unfinished. */
export async function fill({ url, query, dir, onClose }) {
  const signal = AbortSignal.timeout(60_000)
  const has = (rows) => until(async () => (await query(`select from ${rows}`)).length > 0, signal, 50)
  const [models, embeddings, receiver] = await Promise.all([startModels(), startEmbeddingEndpoint(), startReceiver()])
  for (const server of [models, embeddings, receiver]) onClose(async () => server.close())
  const env = { DATABASE_URL: url, ACTA_SHUTDOWN_SECONDS: '0', ...models.env, ...embeddings.env }

  async function acta(...args) {
    const { code, lines } = await runActa(args, env)
    if (code !== 0) throw new Error(`acta ${args.join(' ')}: ${lines.join('\n')}`)
    return lines.join('\n')
  }
  await cp(project, dir, { recursive: true })
  await acta('migrate')
  await acta('apply-schema', dir)
  await acta('deploy', dir)
  await acta('tenants', 'create', 'acme')
  const { key } = JSON.parse(await acta(...'keys create --tenant acme --agent owner --scope admin --json'.split(' ')))
  await acta('destinations', 'create', 'shop', '--url', receiver.url)
  await acta('destinations', 'subscribe', 'shop', '--status', 'failed')
  await acta(...'retention set --tenant acme --days 36500'.split(' '))
  const [api, worker] = await Promise.all([startService('api', env), startService('worker', env)])
  onClose(() => Promise.all([api.stop(), worker.stop()]))

  async function send(method, path, body, headers) {
    const response = await fetch(api.url + path, {
      method,
      headers: { authorization: `Bearer ${key}`, ...(body && { 'content-type': 'application/json' }), ...headers },
      body: body && JSON.stringify(body),
    })
    if (!response.ok && response.status !== 409) throw new Error(`${method} ${path}: ${await response.text()}`)
    return response.json()
  }
  const post = (...request) => send('POST', ...request)
  const put = (...request) => send('PUT', ...request)
  const execute = async (action, input, query = 'wait=20', headers = {}) =>
    (await post(`/actions/${action}/execute?${query}`, input, headers)).execution_id

  const { project_id } = await post('/projects', { name: 'Accounts' })
  const teller = await post('/keys', { agent_id: 'teller' })
  await acta(...'limits set --tenant acme --agent teller --rate 1000/minute'.split(' '))
  await put(`/projects/${project_id}/members/teller`, { role: 'member' })
  const { task_id } = await post('/tasks', { goal: 'Fund the accounts', assignee_id: 'owner', project_id })
  const { attempt } = (await post('/tasks/claim', {})).task
  const deposit = await execute('deposit', { id: 1, amount: 10 }, `wait=20&task_id=${task_id}`, {
    'idempotency-key': 'first',
  })
  await post(`/tasks/${task_id}/messages`, { text: 'Account 1 first.' })
  await post(`/tasks/${task_id}/complete`, { attempt, result: { funded: 1 } })
  await post(`/executions/${await execute('deposit', { id: 1, amount: 5 })}/rollback?wait=20`)
  await execute('deposit', { id: 1, amount: -1 })
  await execute('announce', { text: 'Sent before the dump' })
  const awaiting = await execute('pay-out', { id: 1, amount: 30 }, '', { authorization: `Bearer ${teller.key}` })
  await post('/schedules', { action: 'announce', input: { text: 'Yearly' }, cron: '0 0 1 1 *', paused: true })
  await post('/events', { type: 'decision', reasoning: 'The account was short.', execution_id: deposit })
  const { blob_id } = await post('/blobs?name=statement.json', { lines: ['première', '第二'] })
  await put('/snapshots/crm/7', { data: { tier: 'gold' } })

  await post('/memories/batch', { items: [1, 2, 3].map((n) => ({ project_id, content: `Old note ${n}` })) })
  await put(`/projects/${project_id}/compaction`, { model: 'openai:small', unread_days: 0 })
  await has('acta.summary_sources')
  await put(`/projects/${project_id}/compaction`, { model: null })
  await put(`/projects/${project_id}/forgetting`, { unread_days: 3650, below_importance: 0.1 })
  const { memory_id } = await post('/memories', { project_id, content: 'Refunds take a week.' })
  await put(`/memories/${memory_id}`, { content: 'Refunds take three days.' })
  await has(`acta.memory_vectors where memory_id = '${memory_id}'`)
  const { conversation_id } = await post('/conversations', { project_id, context: { customer: 7 } })
  await post(`/conversations/${conversation_id}/messages`, { role: 'user', content: 'Where is my refund?' })
  await post('/memories/search', { query: 'refunds', conversation_id })

  // A model's task stops between two steps.
  models.script = ({ step }) =>
    step === 0 ? { calls: [{ name: 'deposit', arguments: { id: 2, amount: 1 } }] } : { respond: () => {} }
  await put('/agents/clerk', { model: 'openai:small', actions: ['deposit'] })
  const modelTask = (await post('/tasks', { goal: 'Deposit 1', assignee_id: 'clerk' })).task_id
  await until(() => models.requests.some(({ step }) => step === 1), signal)

  await has(`acta.outbox where status = 'delivered' having count(*) = 2`)
  receiver.close()
  await execute('announce', { text: 'Unsent at the dump' })
  for (const rows of ['acta.execution_queue', 'acta.stats', 'acta.backlog_peaks', 'acta.memory_reads']) await has(rows)
  await worker.stop()

  // A second version, deployed during a pause, takes over the rollbacks of the first.
  await acta('pause', 'deposit')
  const file = join(dir, 'actions/accounts.ts')
  await writeFile(file, (await readFile(file, 'utf8')).replace('} > 0', '} >= 1'))
  await acta('deploy', dir)
  await acta('resume', 'deposit', '--latest')
  await acta('pause', 'announce')
  const pending = [
    await execute('deposit', { id: 2, amount: 20 }, ''),
    await execute('deposit', { id: 2, amount: 300 }, ''),
  ]
  const paused = await execute('announce', { text: 'Paused at the dump' }, '')
  await execute('deposit', { id: 2, amount: 9999 }, 'run_at=2999-01-01T00:00:00Z')
  await post('/memories', { project_id, content: 'Not yet embedded.' })
  // The dump must outlast these deadlines, and no setting makes them long enough.
  await query(`update acta.conversations set expires_at = '2999-01-01Z';
    update acta.execution_queue set ready_at = '2999-01-01Z' where status = 'awaiting_approval'`)

  const paths = [
    ...'me actions executions states schedules outbox events blobs tasks memories agents keys projects conversations snapshots'.split(
      ' ',
    ),
    'actions/deposit/versions',
    `executions/${deposit}/details`,
    `traces/${(await send('GET', `/executions/${deposit}`)).trace_id}`,
    'states/account-1/transitions',
    'states/account-1?version=2',
    `blobs/${blob_id}/content`,
    `tasks/${task_id}/executions`,
    `tasks/${task_id}/messages`,
    `memories/${memory_id}/history`,
    ...['members', 'forgetting', 'compaction'].map((part) => `projects/${project_id}/${part}`),
    `conversations/${conversation_id}`,
    `conversations/${conversation_id}/messages`,
    'snapshots/crm/7',
  ]
  const answers = {}
  for (const path of paths) answers[`/${path}`] = await send('GET', `/${path}`)
  await api.stop()
  return { key, ids: { deposit, awaiting, pending, paused, modelTask, memory: memory_id }, answers }
}
