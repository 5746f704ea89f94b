import { afterAll, beforeAll, expect, test } from 'vitest'
import { readVersion } from '../../src/actions/catalog.ts'
import { SharedPool } from '../../src/db/shared-pool.ts'
import { look } from '../../src/executions/look.ts'
import { prepare } from '../../src/executions/prepare.ts'
import { eventually, openBank, times } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
})
afterAll(() => bank.close())

const actor = { tenant_id: 'acme', agent_id: 'teller', key_id: 'key', claims: {} }

/** An action whose calls now merge, and the size of each transaction sent since. */
async function quick(name, input, changes = {}) {
  const id = await bank.value('select action_id from acta.current_actions where name = $1', [name])
  const action = { ...(await readVersion(bank.database, id)), ...changes }
  const sizes = []
  const reads = new SharedPool(bank.database, 10)
  const use = reads.use.bind(reads)
  let pretending = true
  reads.use = async (tenant, read, count) => {
    // On a busy machine nothing is quick.
    if (pretending) return [{ elapsed_ms: 0 }]
    sizes.push(count)
    return use(tenant, read, count)
  }
  const call = (given) => look(reads, action, prepare(action, given, actor, {}), 'run')
  await times(50, () => call(input))
  pretending = false
  return { call, sizes }
}

test('look-ups that arrive together share a transaction, and each gets its own answer or error', async () => {
  const ids = [await bank.account(5), 999_999, await bank.account(7), 999_998]
  const { call, sizes } = await quick('balance', { account_id: 1 })
  const answers = await Promise.all(ids.map((account_id) => call({ account_id })))
  expect(sizes[0]).toBe(4)
  expect(answers.map(({ output, error }) => [output?.balance, error?.code])).toEqual([
    [5, undefined],
    [undefined, 'no_account'],
    [7, undefined],
    [undefined, 'no_account'],
  ])
  expect(new Set(answers.map(({ execution_id }) => execution_id)).size).toBe(4)
})

test('a slow member holds up no other', async () => {
  const { call, sizes } = await quick('ponder', { seconds: 0 }, { timeout_ms: 300_000 })
  const [before, slow, after] = [0, 250, 0].map((seconds) => call({ seconds }))
  for (const { error, output, execution_id } of await Promise.all([before, after])) {
    expect([error, output]).toEqual([null, { id: execution_id }])
  }
  expect(sizes[0]).toBe(3)
  await eventually(bank.sleepers).toBe(1)
  await bank.query(
    `select pg_cancel_backend(pid) from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`,
  )
  expect((await slow).error.code).toBe('timeout')
})

test("each slow member meets its action's timeout, and not the merge's", async () => {
  const { call, sizes } = await quick('ponder', { seconds: 0 }, { timeout_ms: 2000 })
  const answers = await Promise.all([250, 250, 0.05].map((seconds) => call({ seconds })))
  expect(sizes).toEqual([3, 1, 1, 1])
  expect(answers.map(({ error }) => error?.code)).toEqual(['timeout', 'timeout', undefined])
})
