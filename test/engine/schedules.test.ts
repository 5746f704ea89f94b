import { sql } from 'kysely'
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest'
import { listKeys, revokeKey } from '../../src/identity/keys.ts'
import { nextTick } from '../../src/schedules/next-tick.ts'
import { eventually, openBank, times } from '../support/bank.ts'
import { createTestDatabase } from '../support/database.ts'

const newYork = 'America/New_York'

test.each([
  ['a skipped time fires when the gap ends', '30 2 * * *', '03-13T12:00', ['03-14T07:00', '03-15T06:30']],
  ['so does one in a list', '30 2,14 * * *', '03-14T05:00', ['03-14T07:00', '03-14T18:30']],
  ['a repeated time fires once', '30 1 * * *', '11-06T12:00', ['11-07T05:30', '11-08T06:30']],
  ['also when asked within the repeated hour', '30 1 * * *', '11-07T06:10', ['11-08T06:30']],
  ['so does each in a list', '0,30 1 * * *', '11-07T04:00', ['11-07T05:00', '11-07T05:30', '11-08T06:00']],
  ['hourly in spring', '30 * * * *', '03-14T06:00', ['03-14T06:30', '03-14T07:30', '03-14T08:30']],
  ['hourly in autumn', '30 * * * *', '11-07T05:00', ['11-07T05:30', '11-07T06:30', '11-07T07:30']],
])("across New York's clock changes: %s", (_, cron, from, expected) => {
  let tick = new Date(`2027-${from}Z`)
  for (const time of expected) {
    tick = nextTick({ cron, timezone: newYork }, tick)
    expect(tick).toEqual(new Date(`2027-${time}Z`))
  }
})

test.each(['2027-03-14T05:00Z', '2027-11-07T04:00Z'])('every minute has one tick in the hours after %s', (from) => {
  for (let minute = 0; minute < 240; minute++) {
    const start = Date.parse(from) + minute * 60_000
    for (const offset of [0, 59_999]) {
      expect(nextTick({ cron: '* * * * *', timezone: newYork }, new Date(start + offset))).toEqual(
        new Date(start + 60_000),
      )
    }
  }
})

describe('on three workers', () => {
  let bank
  beforeAll(async () => {
    // The database's clock can be set: these functions come before PostgreSQL's own in its search path.
    const db = await createTestDatabase()
    await db.query(`
      create schema clock;
      create table clock.shift as select interval '0' as amount;
      create function clock.now() returns timestamptz stable return pg_catalog.now() + (select amount from clock.shift);
      create function clock.clock_timestamp() returns timestamptz
        return pg_catalog.clock_timestamp() + (select amount from clock.shift);
      grant usage on schema clock to public;
      grant select on clock.shift to public;
      alter database ${db.name} set search_path = public, clock, pg_catalog`)
    bank = await openBank({ db })
    await times(3, (n) => bank.startWorker({ TZ: ['UTC', 'Asia/Tokyo', newYork][n] }))
  })
  afterEach(() => bank.query('delete from acta.schedules'))
  afterAll(() => bank.close())

  const setClock = (time) =>
    bank.query(
      `with moved as (update clock.shift set amount = make_interval(secs => extract(epoch from $1 - pg_catalog.now())))
      select pg_notify('acta_schedules', '')`,
      [time],
    )
  async function send({ key }, method, { schedule_id }, body) {
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' }
    const response = await fetch(`${bank.api.url}/schedules/${schedule_id}`, {
      method,
      headers,
      body: JSON.stringify(body),
    })
    return { status: response.status, body: await response.json() }
  }
  const daily = { action: 'echo', cron: '0 12 * * *' }
  async function create(definition, client = bank) {
    const { status, body, text } = await client.post('/schedules', { ...daily, ...definition })
    expect(status, text).toBe(201)
    return body
  }
  const read = async (schedule) => (await send(bank, 'GET', schedule)).body
  const runsOf = async ({ schedule_id }) =>
    (await bank.get(`/executions?parent_id=${schedule_id}`)).body.items.reverse()
  const minutesOf = async (schedule) => (await runsOf(schedule)).map(({ created_at }) => created_at.slice(0, 16))
  /** Sets the clock to just before a time, and returns when the workers have dealt with what is due at it. */
  async function pass(time) {
    await setClock(new Date(Date.parse(time) - 100))
    const settled = 'select clock.now() > $1 and not exists (select from acta.schedules where next_run_at <= $1)'
    await eventually(() => bank.value(settled, [time])).toBe(true)
  }

  test("02:30 on New York's spring change and 01:30 on its autumn change each fire once", async () => {
    await setClock('2027-03-14T05:00Z')
    const spring = await create({ cron: '30 2 * * *', timezone: newYork })
    for (const time of ['06:30', '07:00', '07:30', '08:30']) await pass(`2027-03-14T${time}Z`)
    expect(await minutesOf(spring)).toEqual(['2027-03-14T07:00'])
    expect((await read(spring)).next_run_at).toBe('2027-03-15T06:30:00.000000Z')

    await setClock('2027-11-07T04:45Z')
    const autumn = await create({ cron: '30 1 * * *', timezone: newYork })
    const hourly = await create({ cron: '30 * * * *', timezone: newYork })
    for (const time of ['05:30', '06:00', '06:30', '07:30']) await pass(`2027-11-07T${time}Z`)
    expect(await minutesOf(autumn)).toEqual(['2027-11-07T05:30'])
    expect(await minutesOf(hourly)).toEqual(['2027-11-07T05:30', '2027-11-07T06:30', '2027-11-07T07:30'])
  })

  test('each tick of many schedules fires once, and never early', async () => {
    await setClock('2028-01-01T11:00Z')
    const schedules = await times(120, () => create({ cron: '0 0,1,2 12 * * *' }))
    const minutes = ['2028-01-01T12:00', '2028-01-01T12:01', '2028-01-01T12:02']
    for (const minute of minutes) await pass(`${minute}Z`)
    for (const schedule of schedules) expect(await minutesOf(schedule)).toEqual(minutes)
  })

  test('missed ticks get one run between them, and then the next tick is kept', async () => {
    await setClock('2028-02-01T00:00Z')
    const schedule = await create({})
    await pass('2028-02-11T15:10Z')
    const runs = await runsOf(schedule)
    expect(runs).toHaveLength(1)
    expect(await read(schedule)).toMatchObject({
      next_run_at: '2028-02-12T12:00:00.000000Z',
      last_run_at: expect.stringMatching(/^2028-02-11T15:/),
      last_execution_id: runs[0].execution_id,
    })
  })

  test("a worker's outdated view of a schedule fires nothing", async () => {
    await setClock('2028-02-20T00:00Z')
    const schedule = await create({})
    const seen = { ...schedule, error: undefined, tenant_id: 'acme', following: '2028-02-21T12:00Z' }
    const fire = (change) => bank.value('select acta.fire_schedules($1)', [JSON.stringify([{ ...seen, ...change }])])
    const outdated = [{ next_run_at: '2028-02-19T12:00Z' }, { cron: '0 12 * * 1' }, { following: '2001-01-01T12:00Z' }]
    for (const change of outdated) expect(await fire(change)).toBe(0)
    expect([await fire({}), await fire({})]).toEqual([1, 0])
    expect(await runsOf(schedule)).toHaveLength(1)
  })

  test('replacing a schedule at the moment of a tick neither loses nor repeats it', async () => {
    await setClock('2028-02-25T00:00Z')
    const schedule = await create({})
    // Row locks keep the workers, which skip locked rows, from firing it before the replacement.
    const session = await bank.session()
    await session.query('begin; select from acta.schedules for key share')
    await setClock('2028-02-25T12:00:01Z')
    expect((await send(bank, 'PUT', schedule, { ...daily, name: 'New' })).body.next_run_at).toBe(schedule.next_run_at)
    await session.query('commit')
    await eventually(() => runsOf(schedule)).toHaveLength(1)

    // What a replacement writes that read the clock just before the tick.
    await bank.query('update acta.schedules set next_run_at = $1', [schedule.next_run_at])
    await pass('2028-02-25T12:00:05Z')
    expect(await runsOf(schedule)).toHaveLength(1)
  })

  test("runs have the key's agent and claims, and stop when it is revoked", async () => {
    await setClock('2028-03-01T00:00Z')
    const owner = await bank.clientFor({ agent: 'night-shift', claims: { desk: 'north' } })
    const definition = { ...daily, input: { text: "it's \\u0000" } }
    const schedule = await create(definition, owner)
    await pass('2028-03-01T12:00Z')
    expect(await owner.outcome((await read(schedule)).last_execution_id)).toMatchObject({
      caller_id: 'night-shift',
      output: { text: definition.input.text, desk: 'north', agent: 'night-shift', tenant: 'acme' },
    })

    await revokeKey(bank.database, owner.key)
    expect(await read(schedule)).toMatchObject({ next_run_at: null, error: { code: 'key_revoked' } })
    await pass('2028-03-02T12:00Z')
    expect(await runsOf(schedule)).toHaveLength(1)

    const rotated = await bank.clientFor({ agent: 'night-shift', claims: { desk: 'south' } })
    const { key_id } = (await listKeys(bank.database)).at(-1)
    expect((await send(rotated, 'PUT', schedule, definition)).body).toMatchObject({ key_id, error: null })
    await pass('2028-03-03T12:00Z')
    expect((await bank.outcome((await read(schedule)).last_execution_id)).output.desk).toBe('south')
  })

  test('a broken schedule shows its error, stops no other, and recovers', async () => {
    await setClock('2028-04-01T00:00Z')
    const pruned = await create({ action: 'stamp' })
    const unreadable = await create({})
    const sound = await create({})
    const setZone = (zone) =>
      bank.query('update acta.schedules set timezone = $1 where schedule_id = $2', [zone, unreadable.schedule_id])
    await setZone('Mars/Olympus')
    await bank.query("update acta.current_actions set removed_at = now() where name = 'stamp'")
    await pass('2028-04-01T12:00Z')
    expect(await read(pruned)).toMatchObject({ last_run_at: null, error: { code: 'action_removed' } })
    expect(await read(unreadable)).toMatchObject({ last_run_at: null, error: { code: 'unreadable' } })
    expect(await runsOf(sound)).toHaveLength(1)

    await setZone('UTC')
    await bank.query('update acta.current_actions set removed_at = null')
    await pass('2028-04-02T12:00Z')
    for (const schedule of [pruned, unreadable]) {
      expect(await read(schedule)).toMatchObject({ last_execution_id: expect.any(String), error: null })
    }
  })

  test('a paused or deleted schedule does not fire, and resuming makes up for nothing', async () => {
    await setClock('2028-05-01T00:00Z')
    const owner = await bank.clientFor({ agent: 'owner' })
    const [born, paused, replaced, deleted] = await times(4, (n) => create({ paused: n === 0 }, owner))
    expect((await bank.post(`/schedules/${paused.schedule_id}/pause`)).body).toEqual({
      ...paused,
      paused: true,
      next_run_at: null,
    })
    await send(owner, 'PUT', replaced, { ...daily, paused: true })
    expect((await send(owner, 'DELETE', deleted)).body).toEqual(deleted)
    expect((await send(owner, 'GET', deleted)).status).toBe(404)
    await pass('2028-05-03T13:00Z')
    expect((await bank.post(`/schedules/${paused.schedule_id}/resume`)).body).toEqual({
      ...paused,
      next_run_at: '2028-05-04T12:00:00.000000Z',
    })
    await pass('2028-05-04T12:00Z')
    expect(await Promise.all([born, paused, replaced, deleted].map(minutesOf))).toEqual([
      [],
      ['2028-05-04T12:00'],
      [],
      [],
    ])
  })

  test('each tick runs an action with a state, a look-up, and one with idempotency fields', async () => {
    await setClock('2028-06-01T00:00Z')
    const account_id = await bank.account(10)
    const counting = await create({ action: 'count', input: { counter: 'ticks' } })
    const looking = await create({ action: 'balance', input: { account_id } })
    const invoice = '5d2f1c0e-7a4b-4c3d-9e8f-0a1b2c3d4e5f'
    await create({ action: 'pay-invoice', input: { account_id, amount: 1, invoice } })
    for (const day of ['01', '02']) await pass(`2028-06-${day}T12:00Z`)
    await eventually(() => bank.value('select count(*)::integer from acta.execution_queue')).toBe(0)
    expect((await runsOf(counting)).map(({ output }) => output)).toEqual([{ total: 1 }, { total: 2 }])
    expect((await runsOf(looking)).map(({ status }) => status)).toEqual(['success', 'success'])
    expect(await bank.balance(account_id)).toBe(9)
  })

  test.each([
    [{ cron: '* * *' }, 'cron'],
    [{ cron: '61 * * * *' }, 'cron'],
    [{ cron: '0 0 30 2 *' }, 'cron'],
    [{ cron: '0 0 0 1 1 * 2099' }, 'cron'],
    [{ cron: 'Jan 1 2099 00:00 GMT' }, 'cron'],
    [{ timezone: 'Mars/Olympus', paused: true }, 'timezone'],
    [{ timezone: '+01:00' }, 'timezone'],
    [{ priority: 101 }, 'priority'],
    [{ input: { text: 7 } }, 'input.text'],
    [{ input: [] }, 'input'],
    [{ action: 'count' }, 'input.counter'],
    [{ crontab: '' }, 'crontab'],
  ])('%j is refused, naming %s', async (definition, path) => {
    const schedule = await create({})
    const bad = { ...daily, ...definition }
    for (const { status, body } of [await bank.post('/schedules', bad), await send(bank, 'PUT', schedule, bad)]) {
      expect([status, body.errors[0].path]).toEqual([422, path])
    }
    expect((await bank.get('/schedules')).body.items).toHaveLength(1)
  })

  test('a key schedules only what it may call, and sees and changes only what its scopes allow', async () => {
    await setClock('2028-07-01T00:00Z')
    const owner = await bank.clientFor({ agent: 'owner', actions: ['echo'] })
    const schedule = await create({ name: 'Noon', priority: 5 }, owner)
    expect(schedule).toMatchObject({ name: 'Noon', priority: 5, timezone: 'UTC', input: {}, agent_id: 'owner' })
    expect((await owner.post('/schedules', { ...daily, action: 'stamp' })).status).toBe(403)
    expect((await send(owner, 'PUT', schedule, { ...daily, action: 'stamp' })).status).toBe(403)
    expect((await bank.post('/schedules', { ...daily, action: 'ecco' })).body.code).toBe('action_not_found')
    expect((await bank.get('/schedules/nonsense')).status).toBe(404)
    const narrower = await bank.clientFor({ agent: 'owner', actions: ['stamp'] })
    expect((await narrower.post(`/schedules/${schedule.schedule_id}/resume`)).status).toBe(403)

    const reach = async (client) => [
      (await client.get('/schedules')).body.items.length,
      (await send(client, 'GET', schedule)).status,
      (await client.post(`/schedules/${schedule.schedule_id}/pause`)).status,
      (await client.post(`/schedules/${schedule.schedule_id}/resume`)).status,
      (await send(client, 'PUT', schedule, daily)).status,
      (await send(client, 'DELETE', schedule)).status,
    ]
    const foreign = await bank.clientFor({ tenant: 'globex', agent: 'owner', scopes: ['admin'] })
    for (const client of [foreign, await bank.clientFor({ agent: 'other' })]) {
      expect(await reach(client)).toEqual([0, 404, 404, 404, 404, 404])
    }
    for (const scopes of [['read'], ['read', 'execute']]) {
      expect(await reach(await bank.clientFor({ agent: 'auditor', scopes }))).toEqual([1, 200, 403, 403, 403, 403])
    }
    expect(await bank.database.asTenant('globex', sql`select from acta.schedules`)).toEqual([])
    expect(await read(schedule)).toEqual(schedule)
    expect((await send(bank, 'PUT', schedule, daily)).body).toMatchObject({ agent_id: 'teller', name: null })
    expect(await reach(bank)).toEqual([1, 200, 200, 200, 200, 200])
  })

  test('the list comes in pages', async () => {
    const ids = (await times(5, () => create({}))).map(({ schedule_id }) => schedule_id)
    const first = (await bank.get('/schedules?limit=3')).body
    const second = (await bank.get(`/schedules?limit=3&cursor=${first.next_cursor}`)).body
    expect([...first.items, ...second.items].map(({ schedule_id }) => schedule_id)).toEqual(ids.sort())
    expect(second.next_cursor).toBeNull()
  })
})
