import { afterAll, beforeAll, expect, test } from 'vitest'
import { openBank, outcomeOf, tally, times } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
  await times(2, () => bank.startWorker())
})
afterAll(() => bank.close())

test('each change bumps the version and appends a transition from which that version can be rebuilt', async () => {
  await times(60, () => bank.run('count', { counter: 'a/b ü' }))
  await bank.run('close', { counter: 'a/b ü' })
  const path = `/states/${encodeURIComponent('counter-a/b ü')}`
  const state = (await bank.get(path)).body
  expect(state).toMatchObject({ version: 61, state_data: { step: 'closed', total: 60 } })

  const first = (await bank.get(`${path}/transitions`)).body
  const second = (await bank.get(`${path}/transitions?cursor=${first.next_cursor}`)).body
  expect([first.items.length, second.items.length, second.next_cursor]).toEqual([50, 11, null])
  let data = {}
  let hash = null
  for (const [index, transition] of [...first.items, ...second.items].entries()) {
    expect(transition).toMatchObject({ version: index + 1, from_hash: hash, from_step: data.step ?? null })
    data = { ...data, ...transition.patch }
    hash = await bank.value("select encode(sha256(convert_to($1::jsonb::text, 'UTF8')), 'hex')", [data])
    expect(transition).toMatchObject({ to_hash: hash, to_step: data.step })
  }
  expect([data, hash]).toEqual([state.state_data, state.state_hash])
})

test('a state at the wrong step refuses the action, and is unchanged', async () => {
  expect((await bank.run('close', { counter: 'none' })).error).toMatchObject({
    code: 'precondition_failed',
    precondition: 'state',
  })
  expect((await bank.get('/states/counter-none')).status).toBe(404)
})

test('of many calls that expect one version, one succeeds', async () => {
  for (const version of [0, 1]) {
    const answers = await times(20, () =>
      bank.post(`/actions/count/execute?wait=30&expected_version=${version}`, { counter: 'v' }),
    )
    expect(tally(answers.map(({ status, body }) => `${status} ${body.code}`))).toEqual({
      '200 undefined': 1,
      '409 version_conflict': 19,
    })
  }
})

test('expected_version is refused for an action with no state to compare', async () => {
  const { status, body } = await bank.post('/actions/echo/execute?expected_version=1', {})
  expect([status, body.errors[0].path]).toEqual([422, 'expected_version'])
})

test('a key built from the output can only create, and its effect rolls back otherwise', async () => {
  const executions = await times(10, () => bank.run('open-by-output', { counter: 'once' }))
  expect(tally(executions.map(outcomeOf))).toEqual({ success: 1, state_exists: 9 })
  expect(await bank.value("select count(*)::integer from ledger where note = 'once'")).toBe(1)
})

test('a key too long to index is refused with its field', async () => {
  const { status, body } = await bank.execute('count', { counter: 'x'.repeat(5000) })
  expect([status, body.errors[0].path]).toEqual([422, 'counter'])
})
