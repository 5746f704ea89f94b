import { once } from 'node:events'
import { request } from 'node:http'
import { sql } from 'kysely'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually, openBank, times } from '../support/bank.ts'

let bank
let boss
let agents = 0
beforeAll(async () => {
  bank = await openBank()
  boss = await agent()
})
afterAll(() => bank.close())

async function agent(options = {}) {
  const id = `agent-${++agents}`
  return { id, ...(await bank.clientFor({ agent: id, scopes: ['execute'], ...options })) }
}
async function create(fields = {}, by = boss) {
  const { status, body, text } = await by.post('/tasks', { goal: 'Do it', ...fields })
  expect(status, text).toBe(201)
  return body.task_id
}
const statusOf = async (id) => (await bank.get(`/tasks/${id}`)).body.status
const claim = async (by, query = '') => (await by.post(`/tasks/claim${query}`)).body.task
const expire = (id) =>
  bank
    .query(`update acta.tasks set due_at = now() where task_id = $1`, [id])
    .then(() => bank.query('select acta.expire_tasks()'))
const deposit = { account_id: 1, amount: 5 }
const blocked = () =>
  bank.value(
    `select count(*)::integer from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`,
  )

test('a task is claimed by a long poll, and its assigner gets the result', async () => {
  const doer = await agent()
  const claiming = claim(doer, '?wait=30')
  const id = await create({ assignee_id: doer.id })
  const waiting = boss.get(`/tasks/${id}?wait=30`)
  expect(await claiming).toMatchObject({ task_id: id, status: 'in_progress', attempt: 1 })
  expect((await boss.post(`/tasks/${id}/complete`, {})).status).toBe(403)
  const report = () => doer.post(`/tasks/${id}/complete`, '{"result":{"n":19.99}}')
  expect((await report()).status).toBe(200)
  expect((await report()).status).toBe(200)
  expect((await waiting).body).toMatchObject({ status: 'completed', result: { n: 19.99 } })
  expect((await doer.post(`/tasks/${id}/complete`, { result: 2 })).body.code).toBe('task_finished')
})

test('claims go by priority, and each task to one claim', async () => {
  const doer = await agent()
  const ids = []
  for (const priority of [0, 5, 0, 0, 0]) ids.push(await create({ priority }, doer))
  expect([(await claim(doer)).task_id, (await claim(doer)).task_id]).toEqual([ids[1], ids[0]])
  const rest = (await times(8, () => claim(doer))).flatMap((task) => task?.task_id ?? [])
  expect(rest.sort()).toEqual(ids.slice(2).sort())
})

test('an expired lease returns the task, fences its holder, and finally fails it', async () => {
  const doer = await agent()
  const id = await create({ max_attempts: 2 }, doer)
  await claim(doer, '?lease_seconds=1')
  expect((await claim(doer, '?wait=30')).attempt).toBe(2)
  for (const body of [{}, { attempt: 1 }]) {
    for (const verb of ['complete', 'fail', 'renew']) {
      expect((await doer.post(`/tasks/${id}/${verb}`, body)).body.code).toBe('lease_lost')
    }
  }
  expect((await doer.post(`/tasks/${id}/renew`, { attempt: 2 })).status).toBe(200)
  const child = await create({ parent_id: id }, doer)
  await expire(id)
  expect((await doer.get(`/tasks/${id}?wait=30`)).body.error.code).toBe('attempts_exhausted')
  expect(await statusOf(child)).toBe('cancelled')
})

test.each(['/tasks/claim?wait=30', '/tools/acta_claim_task'])('a client that leaves %s holds no task', async (path) => {
  const doer = await agent()
  const id = await create({}, doer)
  const gate = await bank.session()
  await gate.query('begin; lock acta.tasks in share mode')
  const headers = { authorization: `Bearer ${doer.key}`, 'content-type': 'application/json' }
  const poll = request(doer.url + path, { method: 'POST', headers, agent: false }).end('{}')
  const claims = `select count(*)::integer from pg_stat_activity
    where datname = current_database() and wait_event = 'relation' and query like '%claim_tasks%'`
  await eventually(() => bank.value(claims)).toBe(1)
  // The server closes its half in turn, which shows that it has noticed.
  poll.socket.end()
  await once(poll, 'error')
  await gate.query('commit')
  expect(await claim(doer, '?wait=30')).toMatchObject({ task_id: id, attempt: 1 })
})

test('creation is idempotent', async () => {
  const send = (goal) => boss.post('/tasks', { goal }, { 'idempotency-key': 'k' })
  expect(new Set((await times(5, () => send('a'))).map(({ body }) => body.task_id)).size).toBe(1)
  expect((await send('b')).body.code).toBe('idempotency_mismatch')
})

test('tasks that are created at once each get their own answer', async () => {
  const goals = Array.from({ length: 30 }, (_, n) => `Goal ${n}`)
  const answers = await Promise.all(
    goals.map((goal, n) =>
      boss.post('/tasks', { goal, assignee_id: n % 3 ? boss.id : 'nobody' }, n % 2 ? { 'idempotency-key': goal } : {}),
    ),
  )
  expect(answers.map(({ body }) => body.goal ?? body.code)).toEqual(
    goals.map((goal, n) => (n % 3 ? goal : 'invalid_input')),
  )
})

test.each([
  { goal: 'a\0' },
  { assignee_id: 'nobody' },
  { result_schema: { type: 'text' } },
  { result_schema: { $ref: 'other.json' } },
  { result_schema: { $ref: '#' } },
  { result_schema: { pattern: '^(a+)+$' } },
  { result_schema: { title: 'x'.repeat(16_000) } },
])('bad task %# is refused', async (fields) => {
  expect((await boss.post('/tasks', { goal: 'g', ...fields })).status).toBe(422)
})

test('a result must fit its schema, at a bounded cost', async () => {
  const id = await create({ result_schema: { $async: true, type: 'string', pattern: '^(a|a)*$' } })
  const report = async (result) => (await boss.post(`/tasks/${id}/complete`, { result })).body
  expect((await report(1)).errors).toEqual([{ path: 'result', message: 'It must be string.' }])
  expect((await report(`${'a'.repeat(60)}!`)).errors[0].message).toContain('costs too much')
  expect((await report('aa')).status).toBe('completed')
})

test("costly checks hold up neither the API nor another tenant's check", async () => {
  const id = await create({ result_schema: { pattern: '^(a|a)*$' } })
  const neighbour = await agent({ tenant: 'other' })
  let answered = 0
  const costly = Array.from({ length: 6 }, () =>
    boss.post(`/tasks/${id}/complete`, { result: `${'a'.repeat(60)}!` }).then(() => answered++),
  )
  await Promise.race(costly)
  await create({ result_schema: { type: 'string' } }, neighbour)
  expect(answered).toBeLessThan(6)
  await Promise.all(costly)
})

test('a tree is bounded, listed and never left with orphans', async () => {
  const ids = [await create()]
  while (ids.length < 11) ids.push(await create({ parent_id: ids.at(-1) }))
  expect((await boss.post('/tasks', { goal: 'g', parent_id: ids[10] })).status).toBe(422)
  expect((await boss.get(`/tasks/${ids[1]}/tree`)).body.items.map(({ task_id }) => task_id)).toEqual(ids.slice(1))
  const first = (await boss.get(`/tasks?root_id=${ids[0]}&limit=6`)).body
  const second = (await boss.get(`/tasks?root_id=${ids[0]}&cursor=${first.next_cursor}`)).body
  expect([...first.items, ...second.items].map(({ task_id }) => task_id)).toEqual([...ids].sort().reverse())
  expect((await boss.post(`/tasks/${ids[5]}/complete`, {})).body.code).toBe('open_subtasks')
  await boss.post(`/tasks/${ids[5]}/complete`, { cancel_subtasks: true })
  expect(await times(3, (n) => statusOf(ids[4 + n]))).toEqual(['pending', 'completed', 'cancelled'])
  await boss.post(`/tasks/${ids[0]}/fail`, { reason: 'No.' })
  expect(await statusOf(ids[4])).toBe('cancelled')
})

test('who sees, adds to and cancels a task', async () => {
  const [owner, member, readonly, outsider, reader, foreigner] = [
    ...(await times(4, () => agent())),
    await agent({ scopes: ['read'] }),
    await agent({ tenant: 'other', scopes: ['admin'] }),
  ]
  const project_id = await bank.value(`insert into acta.projects (tenant_id, project_id, name, created_by)
    values ('acme', gen_random_uuid(), 'p', 'teller') returning project_id`)
  for (const [role, { id }] of Object.entries({ owner, member, readonly })) {
    await bank.query(`insert into acta.project_members values ('acme', $1, $2, $3)`, [project_id, id, role])
  }
  for (const [who, ...expected] of [
    [owner, 200, 201, 201, 200],
    [member, 200, 201, 201, 403],
    [readonly, 200, 403, 403, 403],
    [outsider, 404, 404, 404, 404],
    [reader, 200, 403, 403, 403],
    [foreigner, 404, 404, 404, 404],
  ]) {
    const id = await create({ project_id }, bank)
    const answers = [
      await who.get(`/tasks/${id}`),
      await who.post('/tasks', { goal: 'g', project_id }),
      await who.post('/tasks', { goal: 'g', parent_id: id }),
      await who.post(`/tasks/${id}/cancel`),
    ]
    expect(answers.map(({ status }) => status)).toEqual(expected)
  }
  const principal = { tenant_id: 'acme', agent_id: outsider.id, scopes: ['execute'] }
  expect(await bank.database.asAgent(principal, sql`select 1 from acta.tasks`)).toEqual([])
  await expect(bank.database.asAgent(principal, sql`delete from acta.tasks`)).rejects.toThrow('permission denied')
})

test("cancelling a task cancels its subtree's executions, however they were sent", async () => {
  const doer = await agent()
  const root = await create()
  const id = await create({ parent_id: root, assignee_id: doer.id })
  const input = { account_id: await bank.account(8), amount: 5 }
  const execute = (by, key) => by.post(`/actions/deposit/execute?task_id=${id}`, input, { 'idempotency-key': key })
  expect((await execute(boss, 'a')).status).toBe(403)
  const first = (await execute(doer, 'a')).body
  expect(first.trace_id).toBe(root.replaceAll('-', ''))
  const held = await doer.post(`/actions/pay-guarded/execute?task_id=${id}`, input)
  expect(held.body.status).toBe('awaiting_approval')
  await doer.post(`/tools/deposit?task_id=${id}&wait=0`, input)
  const items = [1, 2].map(() => ({ action: 'deposit', input }))
  for (const atomic of [false, true]) await doer.post(`/executions?task_id=${id}`, { items, atomic })
  const unrelated = await doer.submit('deposit', input)

  expect((await boss.post(`/tasks/${root}/cancel`)).body.status).toBe('cancelled')
  const linked = (await boss.get(`/tasks/${id}/executions`)).body.items
  expect(linked.map(({ status }) => status)).toEqual(Array(7).fill('cancelled'))
  expect((await doer.get(`/executions/${unrelated}`)).body.status).toBe('pending')
  expect((await execute(doer, 'b')).body.code).toBe('task_finished')
  expect((await doer.post(`/executions?task_id=${id}`, { items, atomic: true })).body.code).toBe('task_finished')
  expect((await execute(doer, 'a')).text).toContain(first.execution_id)
})

/** Holds `first` in the middle of its write to `table`, until `second` is waiting too. */
async function race(table, event, first, second) {
  await bank.query(`
    create or replace function public.gate() returns trigger language plpgsql as
      $$ begin perform pg_advisory_xact_lock_shared(7); return null; end $$;
    create trigger gate after ${event} on acta.${table} for each row execute function public.gate()`)
  const gate = await bank.session()
  await gate.query('select pg_advisory_lock(7)')
  const answers = [first()]
  await eventually(blocked).toBe(1)
  answers.push(second())
  await eventually(blocked).toBe(2)
  await gate.query('select pg_advisory_unlock(7)')
  const settled = await Promise.all(answers)
  await bank.query(`drop trigger gate on acta.${table}`)
  return settled.map(({ body }) => body)
}

test.each([
  ['an execution', 'task_executions', (id) => boss.post(`/actions/deposit/execute?task_id=${id}`, deposit)],
  ['a subtask', 'tasks', (parent_id) => boss.post('/tasks', { goal: 'g', parent_id })],
])('%s that races a cancellation is cancelled or refused', async (_name, table, add) => {
  const roots = [await create(), await create()]
  const leaves = await times(2, (n) => create({ parent_id: roots[n] }))
  const cancel = (n) => () => boss.post(`/tasks/${roots[n]}/cancel`)
  const [added] = await race(table, 'insert', () => add(leaves[0]), cancel(0))
  const path = added.execution_id ? `/executions/${added.execution_id}` : `/tasks/${added.task_id}`
  expect((await boss.get(path)).body.status).toBe('cancelled')
  const [, late] = await race('tasks', 'update', cancel(1), () => add(leaves[1]))
  expect(late.code).toBe('task_finished')
})

test('a task takes 500 subtasks and no more', async () => {
  const parent_id = await create()
  await bank.query(
    `select acta.create_task(to_jsonb(parent) || jsonb_build_object('parent_id', task_id), '{}')
    from acta.tasks parent, generate_series(1, 499) where task_id = $1`,
    [parent_id],
  )
  const answers = await times(3, () => boss.post('/tasks', { goal: 'g', parent_id }))
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 422, 422])
})

test("a running execution is stopped with its task, and a completed task's own goes on", async () => {
  const [completed, cancelled] = [await create(), await create()]
  const account_id = await bank.account()
  const kept = await boss.submit('deposit', { account_id, amount: 5 }, {}, `?task_id=${completed}`)
  await boss.post(`/tasks/${completed}/complete`)
  const worker = await bank.startWorker()
  expect((await boss.outcome(kept)).status).toBe('success')
  const running = await boss.submit('two-at-a-time', { seconds: 25 }, {}, `?task_id=${cancelled}`)
  await eventually(bank.sleepers).toBe(1)
  await boss.post(`/tasks/${cancelled}/cancel`)
  expect((await boss.get(`/executions/${running}`)).body.status).toBe('cancelled')
  await worker.stop('SIGKILL')
})

test("cancelling a task rolls back its saga's finished items", async () => {
  const id = await create()
  const account_id = await bank.account(100)
  const pay = (action, amount) => ({ action, input: { account_id, amount } })
  const items = [pay('pay', 1), pay('pay-guarded', 80), pay('pay', 1)]
  const balance = () => bank.balance(account_id)
  const worker = await bank.startWorker()
  const { body } = await boss.post(`/executions?task_id=${id}`, { saga: true, items })
  expect(body.items).toHaveLength(3)
  await eventually(balance).toBe(99)
  await boss.post(`/tasks/${id}/cancel`)
  const statuses = await times(
    3,
    async (n) => (await boss.get(`/executions/${body.items[n].execution_id}`)).body.status,
  )
  expect(statuses).toEqual(['success', 'cancelled', 'cancelled'])
  await eventually(balance).toBe(100)
  await worker.stop('SIGKILL')
})
