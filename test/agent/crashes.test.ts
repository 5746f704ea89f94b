import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually } from '../support/bank.ts'
import { call, gate, inTurn, openLoop } from './support.ts'

let loop: Awaited<ReturnType<typeof openLoop>>
let bank: typeof loop.bank
beforeAll(async () => {
  loop = await openLoop()
  bank = loop.bank
})
afterAll(() => loop.close())

const waiters = `from pg_stat_activity where datname = current_database() and wait_event = 'relation'`

/** Holds whoever writes the table, once asked to. */
async function tableGate(table) {
  const session = await bank.session()
  return {
    close: () => session.query(`begin; lock table ${table} in share mode`),
    reached: () =>
      eventually(() =>
        bank.value(
          `select count(*) > 0 from pg_locks where not granted and relation = $1::regclass
            and database = (select oid from pg_database where datname = current_database())`,
          [table],
        ),
      ).toBe(true),
    open: () => session.query('rollback'),
  }
}

async function kill(worker, { undoHeldWrites = false } = {}) {
  await worker.stop('SIGKILL')
  if (undoHeldWrites) await bank.query(`select pg_terminate_backend(pid, 10000) ${waiters}`)
}

const endLeases = () => bank.query('update acta.tasks set due_at = now() where leased')

async function expectOnce(task, account_id) {
  expect(await task.ended()).toMatchObject({ status: 'completed', result: 'Paid.' })
  expect(await bank.balance(account_id)).toBe(5)
  const { messages } = task.asked().at(-1)
  expect(messages).toMatchObject([
    { role: 'user' },
    { role: 'assistant', calls: [{ name: 'deposit' }] },
    { role: 'tool', text: expect.stringMatching(/succeeded\.\nOutput/) },
  ])
  expect((await task.events()).map(({ type, role }) => role ?? type)).toEqual(['user', 'decision', 'tool', 'decision'])
}

// A held statement was sent whole, so it commits after its worker's death unless its backend is ended too.
test.each([
  ['storing the decision, which is lost', 'acta.task_turns', 0, true],
  ['storing the decision, which commits', 'acta.task_turns', 0, false],
  ['submitting the call', 'acta.task_executions', 0, true],
  ['running the action', 'ledger', 0, true],
  ['storing the answer', 'acta.task_usage', 1, true],
])('a worker is killed while %s', async (_, table, step, undoHeldWrites) => {
  const [account_id, held, worker] = await Promise.all([bank.account(), tableGate(table), loop.startWorker()])
  const script = inTurn(call('deposit', { account_id, amount: 5 }), 'Paid.')
  let closing: Promise<unknown>
  const task = await loop.task(
    async (asked) => {
      if (asked.step === step) closing ??= held.close()
      await closing
      return script(asked)
    },
    { max_steps: 2 },
  )
  await held.reached()
  await kill(worker, { undoHeldWrites })
  await held.open()
  await endLeases()
  const next = await loop.startWorker()
  await expectOnce(task, account_id)
  await next.stop()
})

test('a crash falls between a call and its result, and then the grant is withdrawn', async () => {
  const [account_id, effect, result] = await Promise.all([
    bank.account(),
    tableGate('ledger'),
    tableGate('acta.task_turns'),
  ])
  const worker = await loop.startWorker()
  await effect.close()
  const task = await loop.task(inTurn(call('deposit', { account_id, amount: 5 }), 'Paid.'))
  await effect.reached()
  await result.close()
  await effect.open()
  await eventually(() => bank.balance(account_id)).toBe(5)
  await result.reached()
  await kill(worker, { undoHeldWrites: true })
  await result.open()
  await bank.query(`update acta.agents set actions = '{}' where agent_id = $1`, [task.assignee_id])
  await endLeases()
  const next = await loop.startWorker()
  await expectOnce(task, account_id)
  await next.stop()
})

test.each([false, true])('a crash falls between a subtask and its result (then a message: %s)', async (redirects) => {
  const [creation, result, worker] = await Promise.all([
    bank.session(),
    tableGate('acta.task_turns'),
    loop.startWorker(),
  ])
  const { open, opened } = gate()
  const task = await loop.task(
    inTurn(
      () => opened,
      ({ results }) => call('acta_give_up', { reason: results[0].text }),
    ),
  )
  const keyLock = `hashtext('acta task key'), hashtext(sha256(convert_to($1, 'utf8'))::text)`
  await creation.query('begin')
  await creation.query(`select pg_advisory_xact_lock(${keyLock})`, [
    JSON.stringify([task.assignee_id, `task ${task.id} step 1 call 0`]),
  ])
  open(call('acta_create_subtask', { goal: 'By hand', assignee_id: 'teller' }))
  await task.holds('exists (select from acta.task_turns where task_id = $1)')
  await result.close()
  await creation.query('rollback')
  await result.reached()
  await kill(worker, { undoHeldWrites: true })
  await result.open()
  if (redirects) await bank.post(`/tasks/${task.id}/messages`, { text: 'Hurry.' })
  await endLeases()
  const next = await loop.startWorker()
  const { error } = await task.ended()
  const { items } = (await bank.get(`/tasks?parent_id=${task.id}`)).body
  expect(items).toHaveLength(1)
  expect(error.message).toContain(items[0].task_id)
  await next.stop()
})

test('deaths during model calls use no steps, nor attempts while the task moves on', async () => {
  const account_id = await bank.account()
  const script = inTurn(call('deposit', { account_id, amount: 5 }), 'Paid.')
  let count = 0
  const task = await loop.task((asked) => (++count % 2 ? gate().opened : script(asked)), {
    max_steps: 2,
    max_attempts: 2,
  })
  for (const times of [1, 3]) {
    await endLeases()
    const worker = await loop.startWorker()
    await task.wasAsked(times)
    await kill(worker)
  }
  // This lease runs out by itself.
  const next = await loop.startWorker()
  await expectOnce(task, account_id)
  await next.stop()
})

test("SIGTERM hands a task back, and only a worker with its agent's provider takes it", async () => {
  const worker = await loop.startWorker()
  const task = await loop.task(() => gate().opened, {}, { model: 'anthropic:small' })
  await task.wasAsked(1)
  expect(await worker.stop()).toBe(0)
  await bank.startWorker({ ACTA_OPENAI_BASE_URL: loop.mock.url })
  expect((await (await loop.task(() => 'Done.')).ended()).status).toBe('completed')
  await task.holds(`status = 'pending' and not leased and lapses = 0 and attempts = 1`)
})
