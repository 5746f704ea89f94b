import { afterAll, beforeAll, expect, test } from 'vitest'
import { verifyStates } from '../../src/states/verify.ts'
import { openBank, times } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
  await bank.startWorker()
})
afterAll(() => bank.close())

async function countTo(client, counter, total) {
  for (let count = 0; count < total; count++) await client.run('count', { counter })
}

async function faultsOf(tenant) {
  const found = {}
  for await (const { state_key, faults } of verifyStates(bank.database, tenant)) {
    found[state_key] = faults.map(({ fault, version }) => `${fault} ${version}`)
  }
  return found
}

test('gives a past state to those who may see it', async () => {
  await countTo(bank, 'past', 2)
  const second = (await bank.get('/states/counter-past')).body
  await countTo(bank, 'past', 1)
  expect((await bank.get('/states/counter-past?version=2')).body).toEqual(second)
  expect((await bank.get('/states/counter-past?version=1')).body.state_data).toEqual({ step: 'open', total: 1 })
  for (const version of [0, 4, 2 ** 40]) {
    expect((await bank.get(`/states/counter-past?version=${version}`)).status).toBe(404)
  }
  expect((await bank.get('/states/counter-past?version=1.5')).status).toBe(422)
  for (const caller of [{ agent: 'stranger' }, { tenant: 'other', scopes: ['admin'] }]) {
    expect((await (await bank.clientFor(caller)).get('/states/counter-past?version=1')).status).toBe(404)
  }
})

/** Creates states with the engine's own function. */
const createStates = (tenant, count, patch) =>
  bank.query(
    `insert into acta.state_transitions select made.* from generate_series(1, $2) n,
       acta.write_state($1, 's' || n, null, null, null, null, $3, gen_random_uuid(), 'count', 'teller') made`,
    [tenant, count, patch],
  )

test('keeps the numbers of a past state exact', async () => {
  await createStates('acme', 1, '{"n": 12345678901234567890.123456789}')
  expect((await bank.get('/states/s1?version=1')).text).toContain('"n":12345678901234567890.123456789')
})

test('finds nothing wrong while a worker writes', async () => {
  let writing = true
  const writes = times(120, (index) => bank.run('count', { counter: `busy${index % 3}` })).finally(() => {
    writing = false
  })
  do expect(Object.values(await faultsOf('acme')).flat()).toEqual([])
  while (writing)
  await writes
})

test('names each broken state and version, on any page', async () => {
  const [transitions, states] = ['acta.state_transitions', 'acta.agent_states']
  const damage = {
    patch: [`update ${transitions} set patch = patch || '{"total": 9}' where version = 2 and`, 'to_hash 2'],
    gap: [`delete from ${transitions} where version = 2 and`, 'gap 2'],
    first: [`delete from ${transitions} where version = 1 and`, 'gap 1'],
    last: [`delete from ${transitions} where version = 3 and`, 'no_transition 3'],
    all: [`delete from ${transitions} where`, 'no_transition 1'],
    link: [`update ${transitions} set from_hash = null where version = 3 and`, 'from_hash 3'],
    step: [`update ${transitions} set to_step = 'x' where version = 3 and`, 'step 3'],
    orphan: [`delete from ${states} where`, 'no_state 3'],
    behind: [`update ${states} set version = 2 where`, 'state_behind 3'],
    data: [`update ${states} set state_data = '{}' where`, 'state_data 3'],
    forged: [`update ${states} set state_data = '{}', state_hash = sha256('{}') where`, 'state_hash 3'],
  }
  const client = await bank.clientFor({ tenant: 'damaged' })
  await Promise.all(Object.keys(damage).map((counter) => countTo(client, counter, 3)))
  for (const [counter, [change]] of Object.entries(damage))
    await bank.query(`${change} state_key = 'counter-${counter}'`)
  expect(await faultsOf('damaged')).toEqual(
    Object.fromEntries(Object.entries(damage).map(([counter, [, fault]]) => [`counter-${counter}`, [fault]])),
  )
  expect((await client.get('/states/counter-patch?version=2')).status).toBe(500)

  await createStates('many', 1200, '{}')
  await bank.query(`delete from ${states} where state_key = 's999'`)
  const many = await faultsOf('many')
  expect([Object.keys(many).length, Object.values(many).flat()]).toEqual([1200, ['no_state 1']])

  const [all, sound] = await Promise.all([bank.acta('verify'), bank.acta('verify', '--tenant', 'acme')])
  expect(all.code).toBe(1)
  expect(all.lines).toContain('Tenant damaged, state "counter-gap", version 2: its transition is missing.')
  expect(all.lines.at(-1)).toMatch(/: 12 broken/)
  expect(sound).toEqual({ code: 0, lines: [expect.stringMatching(/: 0 broken/)] })
})
