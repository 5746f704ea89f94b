import { sql } from 'kysely'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventFilters, listEvents } from '../../src/events/list.ts'
import { executionFilters, listExecutions } from '../../src/executions/list.ts'
import { listOperations } from '../../src/memory/lists.ts'
import { listMessages } from '../../src/outbox/read.ts'
import { listTasks, taskFilters } from '../../src/tasks/read.ts'
import { openBank } from '../support/bank.ts'
import { copyExecution, pagesPerClaim } from './support.ts'

const size = 50_000
/** A few windows, and well under any one table. */
const mostRowsRead = 21_000

let bank
let pagesWhenEmpty
beforeAll(async () => {
  bank = await openBank()
  for (const agent of ['agent-0', 'agent-1', 'veteran', 'newcomer']) await bank.clientFor({ agent })
  const worker = await bank.startWorker()
  const original = await bank.run('count', { counter: 'c' })
  await worker.stop()
  pagesWhenEmpty = await pagesPerClaim(bank)
  // Odd agents only ever do odd things, so some pairs of common values match nothing. The veteran has the oldest row alone.
  const agent = `case n when 1 then 'veteran' else 'agent-' || n % 2 end`
  await copyExecution(
    bank,
    original.execution_id,
    size,
    `'action', 'action-' || n % 4, 'caller_id', ${agent}, 'state_key', 'counter-' || n / 10,
    'status', case when n % 100 = 0 then 'failed' else 'success' end, 'input', jsonb_build_object('n', n, 'rest', n % 1000)`,
  )
  // Three share each millisecond, so that a window ends among them.
  const rows = `(
    select n, at, ${agent} as agent, (acta.id_prefix(at) || '70008000' || lpad(to_hex(n), 12, '0'))::uuid as id
    from generate_series(1, ${size}) n, to_timestamp(1700000000 + n / 3 / 1000.0) at) numbered`
  await bank.query(`
    insert into acta.events (event_id, trace_id, created_at, tenant_id, type, agent_id, tool, parameters)
    select id, id, at, 'acme', 'decision', agent, 'tool-' || n % 4, jsonb_build_object('n', n, 'rest', n % 1000, 'is_old', n <= 6000)
    from ${rows};
    insert into acta.outbox (message_id, execution_id, trace_id, created_at, tenant_id, caller_id, destination, status, payload)
    select id, id, id, at, 'acme', agent, 'shop-' || n % 1000, case when n % 2 = 0 then 'delivered' else 'pending' end, '{}' from ${rows};
    insert into acta.outbox_queue (message_id, due_at, tenant_id, destination)
    select message_id, 'infinity', tenant_id, destination from acta.outbox where status = 'pending';
    insert into acta.tasks (
      tenant_id, task_id, root_id, path, trace_id, assigner_id, assignee_id, overseers, goal, constraints,
      acceptance_criteria, priority, status, max_attempts, created_at, finished_at)
    select 'acme', id, id, array[id], id, agent, agent, array[agent], 'Settle', '[]', '[]', 0,
      case when n % 2 = 0 then 'completed' else 'failed' end, 3, at, at from ${rows};
    insert into acta.memories (memory_id, tenant_id, agent_id, visibility, source, content)
    select id, 'acme', agent, case when n % 2 = 0 then 'team' else 'private' end, 'source-' || n % 1000, 'Note' from ${rows};
    with made as (
      insert into acta.projects (tenant_id, project_id, name, created_by)
      select 'acme', gen_random_uuid(), 'Empty ' || n, 'newcomer' from generate_series(1, 20) n returning *)
    insert into acta.project_members (tenant_id, project_id, agent_id, role) select tenant_id, project_id, 'newcomer', 'owner' from made;
    analyze`)
}, 300_000)
afterAll(() => bank.close())

test('a claim reads no more than with no history', async () => {
  expect(await pagesPerClaim(bank)).toBeLessThanOrEqual(pagesWhenEmpty * 1.5)
})

const lists = {
  executions: (database, caller, query) => listExecutions(database, caller, executionFilters.parse(query)),
  events: (database, caller, query) => listEvents(database, caller, eventFilters.parse(query)),
  tasks: (database, caller, query) => listTasks(database, caller, taskFilters.parse(query)),
  outbox: (database, caller, query) => listMessages(database, caller, { limit: 50, ...query }),
  memories(database, caller, query) {
    const { input, run } = listOperations(database).find(({ name }) => name === 'list_memories')
    return run(input.parse(query), caller)
  },
}

const callerOf = (agent_id) => ({
  tenant_id: 'acme',
  agent_id,
  scopes: [agent_id === 'teller' ? 'admin' : 'execute'],
  actions: null,
})

function rowsReadBy({ Plans = [], ...node }) {
  const own = 'Relation Name' in node ? node['Actual Rows'] + (node['Rows Removed by Filter'] ?? 0) : 0
  return Plans.reduce((sum, child) => sum + rowsReadBy(child), own * node['Actual Loops'])
}

/** The database, which first explains each statement as its own role. */
function explaining(database, onPlan) {
  const through =
    (method, at) =>
    async (...args) => {
      const [row] = await database[method](...args.with(at, sql`explain (analyze, format json) ${args[at]}`))
      onPlan(row['QUERY PLAN'][0].Plan, args[at].compile(database.kysely).sql)
      return database[method](...args)
    }
  return {
    kysely: database.kysely,
    asEngine: through('asEngine', 0),
    asTenant: through('asTenant', 1),
    asAgent: through('asAgent', 1),
  }
}

const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString()
const searches = {
  executions: [
    ...['', 'action=action-1', 'action=unknown', 'status=success', 'status=failed', 'status=pending'],
    ...['caller_id=agent-0', 'state_key=counter-7', `trace_id=${'1'.repeat(32)}`, `created_before=${ago(20)}`],
    ...[`created_before=${ago(9000)}`, 'action=action-1&status=failed', 'action=action-1&caller_id=agent-0'],
    ...['state_key=counter-7&input={"n":70}', 'input={"n":-1}'],
  ],
  events: [
    ...['', 'order=oldest', 'tool=unknown', 'tool=tool-0', 'tool=tool-1&agent_id=agent-0', 'type=decision&tool=tool-0'],
    ...['parameters={"n":7}', 'parameters={"is_old":true}', 'parameters={"is_old":false}&order=oldest', 'data={"n":7}'],
  ],
  outbox: [
    ...['', 'status=delivered', 'status=pending', 'status=dead', 'destination=unknown'],
    ...['status=pending&destination=unknown', 'status=delivered&destination=shop-1'],
  ],
  tasks: ['', 'level=top', 'status=completed', 'assigner_id=agent-0', 'assignee_id=agent-1&status=completed'],
  memories: ['', 'status=archived', 'source=unknown', 'agent_id=agent-0', 'visibility=private'],
}

test.each(Object.entries(searches).flatMap(([list, queries]) => queries.map((query) => [list, query])))(
  'no statement of /%s?%s reads the whole history',
  async (list, query) => {
    for (const agent of ['teller', 'agent-1', 'newcomer']) {
      const read = []
      const database = explaining(bank.database, (plan, text) => read.push({ rows: rowsReadBy(plan), text }))
      const filters = Object.fromEntries(new URLSearchParams(query))
      const { next_cursor: cursor } = await lists[list](database, callerOf(agent), filters)
      if (cursor) await lists[list](database, callerOf(agent), { ...filters, cursor })
      expect(read).not.toEqual([])
      for (const { rows, text } of read) expect(rows, `${agent}: ${text}`).toBeLessThan(mostRowsRead)
    }
  },
)

/** The numbers from 1 to `size` that pass, newest first. */
const numbersWhere = (passes) => Array.from({ length: size }, (_, index) => size - index).filter(passes)
const everyThousandth = numbersWhere((n) => n % 1000 === 3)

test.each([
  ['executions', 'teller', { input: '{"rest":3}' }, everyThousandth],
  ['executions', 'agent-1', { status: 'failed' }, []],
  ['events', 'agent-1', { parameters: '{"rest":3}' }, everyThousandth],
  ['events', 'agent-0', { parameters: '{"rest":3}' }, []],
  ['events', 'teller', { parameters: '{"rest":3}', order: 'oldest' }, everyThousandth.toReversed()],
  [
    'events',
    'agent-1',
    { parameters: '{"is_old":true}', tool: 'tool-3' },
    numbersWhere((n) => n <= 6000 && n % 4 === 3),
  ],
  ['events', 'agent-1', { tool: 'tool-3', order: 'oldest' }, numbersWhere((n) => n % 4 === 3).toReversed()],
  ['outbox', 'teller', { destination: 'shop-3' }, everyThousandth],
  ['outbox', 'agent-1', { destination: 'shop-3', status: 'pending' }, everyThousandth],
  ['outbox', 'veteran', {}, [1]],
  ['tasks', 'veteran', {}, [1]],
  ['tasks', 'agent-1', { status: 'completed' }, []],
  ['memories', 'agent-1', { source: 'source-3' }, everyThousandth],
  ['memories', 'agent-0', { source: 'source-3' }, []],
  ['memories', 'veteran', { visibility: 'private' }, [1]],
])('the pages of /%s give %s each match of %j once, in order', async (list, agent, filters, expected) => {
  const id =
    { executions: 'execution_id', events: 'event_id', outbox: 'message_id', tasks: 'task_id' }[list] ?? 'memory_id'
  const found = []
  let cursor
  do {
    const limit = expected.length > 100 ? 200 : 7
    const page = await lists[list](bank.database, callerOf(agent), { ...filters, limit, cursor })
    found.push(...page.items.map((item) => Number.parseInt(item[id].slice(-12), 16)))
    cursor = page.next_cursor
  } while (cursor)
  expect(found).toEqual(expected)
})
