import { sql } from 'kysely'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { cover, widen } from '../../src/record/stats/range.ts'
import { eventually, openBank, times } from '../support/bank.ts'

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000]
const iso = (time) => new Date(time).toISOString()

let bank
beforeAll(async () => {
  bank = await openBank()
})
afterAll(() => bank.close())

const readerOf = (tenant) => bank.clientFor({ tenant, scopes: ['admin'] })
const stats = async (client, query = {}) => (await client.get(`/stats?${new URLSearchParams(query)}`)).body
const rolledUp = () => eventually(() => bank.value('select count(*)::integer from acta.stats_inbox')).toBe(0)

/** Adds successes as `acta.finish` does, at any time. */
const record = (tenant, action, time, latencies) =>
  bank.query(`insert into acta.stats_inbox select $1, action_id, 'success', $3, $4 from acta.actions where name = $2`, [
    tenant,
    action,
    iso(time),
    latencies,
  ])

describe('with no worker', () => {
  test('nothing is zeros, and no percentile', async () => {
    const { total, kinds, actions, series, workers } = await stats(await readerOf('empty'))
    expect(total).toMatchObject({ count: 0, p50_ms: null, met_target: null })
    expect(kinds).toEqual({ create: total, read: total, update: total, delete: total })
    expect([actions, series, workers]).toEqual([[], null, 0])
  })

  test("the backlog is the tenant's own, now and over time", async () => {
    const [busy, idle] = [await readerOf('busy'), await readerOf('idle')]
    await times(3, () => busy.submit('echo', {}))
    await busy.submit('echo', {}, {}, '?run_at=2999-01-01T00:00:00Z')
    await bank.query('update acta.stats_upkeep set due_at = now()')
    const peak = async (client) => Math.max(...(await stats(client, { interval: 'hour' })).series.map((p) => p.backlog))
    await eventually(() => peak(busy)).toBe(4)
    expect((await stats(busy)).backlog).toEqual({ ready: 3, blocked: 0, delayed: 1, running: 0, awaiting_approval: 0 })
    expect([await peak(idle), (await stats(idle)).backlog.ready]).toEqual([0, 0])
  })

  test('percentiles are within 5% from 0.1 ms to hours, and the target is exact', async () => {
    const client = await readerOf('spread')
    for (const [index, least] of [0.1, 3, 90, 70_000].entries()) {
      const time = Date.now() - (index + 1) * hour
      const latencies = Array.from({ length: 1000 }, (_, n) => least * 1.005 ** n)
      await record('spread', 'echo', time, latencies.slice(0, 300))
      await record('spread', 'echo', time + minute, latencies.slice(300))
      await rolledUp()
      const [echo] = (await stats(client, { from: iso(time), to: iso(time + 2 * minute) })).actions
      for (const percent of [50, 95, 99]) {
        expect(Math.abs(echo[`p${percent}_ms`] / latencies[10 * percent - 1] - 1)).toBeLessThan(0.05)
      }
      expect(echo.met_target).toBe(latencies.filter((ms) => ms <= echo.target_ms).length / 1000)
      expect(echo.mean_ms).toBeCloseTo(latencies.reduce((sum, ms) => sum + ms) / 1000, 2)
    }
  })

  test('any range counts what finished in the range that it reports, also once old periods are dropped', async () => {
    const client = await readerOf('old')
    const now = Date.now()
    const moments = Array.from({ length: 300 }, (_, n) => now - Math.round(minute * 1.042 ** n))
    for (const time of moments) await record('old', 'echo', time, [1])
    await rolledUp()
    await bank.query('update acta.stats_upkeep set due_at = now()')
    const tooOld = `select count(*)::integer from acta.stats where period = 'minute' and starts_at < now() - interval '50 hours'
      or period = 'hour' and starts_at < now() - interval '92 days'`
    await eventually(() => bank.value(tooOld)).toBe(0)
    for (let n = 0; n < 40; n++) {
      const [to, from] = [moments[7 * n], moments[Math.min(299, 7 * n + 1 + ((n * 37) % 120))]]
      const answer = await stats(client, { from: iso(from), to: iso(to) })
      const counted = { from: Date.parse(answer.from), to: Date.parse(answer.to) }
      expect([counted.from <= from, counted.to >= to]).toEqual([true, true])
      expect(answer.total.count).toBe(moments.filter((time) => time >= counted.from && time < counted.to).length)
    }
    const { series, total } = await stats(client, { from: iso(now - 200 * day), interval: 'day' })
    expect([total.count, series.reduce((sum, { count }) => sum + count, 0)]).toEqual([300, 300])
  })

  test('a range is read from few rows, whatever its length', () => {
    const periods = Object.entries({ minute, hour, day }).map(([period, ms]) => ({ period, ms, kept_since: null }))
    const range = widen({ from: day - hour - minute + 1, to: 400 * day + hour + 1 }, periods)
    const rows = cover(range, periods).map(({ period, from, to }) => (to - from) / { minute, hour, day }[period])
    expect(rows).toEqual([1, 1, 399, 1, 1])
  })

  test.each([
    [{ from: '2020-01-02T00:00:00Z', to: '2020-01-01T00:00:00Z' }, 'from', 'Must be before'],
    [{ interval: 'minute' }, 'interval', 'at most 750'],
    [{ from: '2020-01-01T00:00:00Z', to: '2020-01-01T01:00:00Z', interval: 'minute' }, 'interval', 'go back to'],
    [{ interval: 'week' }, 'interval', 'minute'],
  ])('%o is refused', async (query, path, cause) => {
    expect((await stats(bank, query)).errors).toEqual([{ path, message: expect.stringContaining(cause) }])
  })

  test('a key without read gets nothing', async () => {
    const client = await bank.clientFor({ scopes: ['execute', 'approve'] })
    expect((await client.get('/stats')).status).toBe(403)
  })
})

describe('with two workers', () => {
  beforeAll(() => times(2, () => bank.startWorker()))

  test('every way to finish is counted once, by action and by kind', async () => {
    const account_id = await bank.account(0)
    const items = Array.from({ length: 200 }, () => ({ action: 'echo', input: {} }))
    const rival = () => bank.database.asEngine(sql`select acta.roll_up_stats()`)
    await times(5, () => Promise.all([bank.post('/executions?wait=45', { items }), times(5, rival)]))
    await bank.run('withdraw', { account_id, amount: 5 })
    await bank.run('overdraw', { account_id, amount: 5 })
    await times(3, () => bank.run('balance', { account_id }, { 'idempotency-key': 'once' }))
    await bank.post(`/executions/${await bank.submit('echo', {}, {}, '?run_at=2999-01-01T00:00:00Z')}/cancel`, {})
    await eventually(async () => (await stats(bank)).total.count).toBeGreaterThanOrEqual(1004)
    await rolledUp()

    const { total, kinds, actions, workers } = await stats(bank)
    expect(total).toMatchObject({ count: 1004, outcomes: { success: 1001, failed: 2, cancelled: 1 }, refused: 1 })
    expect(actions.map(({ action, count, refused }) => [action, count, refused])).toEqual([
      ['balance', 1, 0],
      ['echo', 1001, 0],
      ['overdraw', 1, 0],
      ['withdraw', 1, 1],
    ])
    expect(actions[0]).toMatchObject({ kind: 'read', target_ms: 50 })
    for (const [kind, { count }] of Object.entries(kinds)) {
      expect(count).toBe(actions.reduce((sum, row) => sum + (row.kind === kind ? row.count : 0), 0))
    }
    const median =
      await bank.value(`select percentile_disc(0.5) within group (order by 1000 * date_part('epoch', finished_at - created_at))
      from acta.execution_log where tenant_id = 'acme' and action = 'echo' and status = 'success'`)
    expect(Math.abs(actions[1].p50_ms / median - 1)).toBeLessThan(0.05)
    expect(workers).toBeGreaterThan(0)
    expect((await stats(bank, { action: 'withdraw' })).total.count).toBe(1)
    expect((await stats(await readerOf('empty'))).total.count).toBe(0)
  })

  test("an approver's time is not latency", async () => {
    const [agent, boss] = [
      await readerOf('slow'),
      await bank.clientFor({ tenant: 'slow', agent: 'boss', scopes: ['admin'] }),
    ]
    const id = await agent.submit('pay-guarded', { account_id: await bank.account(10), amount: 9 })
    await bank.query(
      `update acta.execution_queue set created_at = created_at - interval '1 hour' where execution_id = $1`,
      [id],
    )
    await boss.post(`/executions/${id}/approve`, {})
    const { finished_at, approval } = await agent.outcome(id)
    await eventually(async () => (await stats(agent)).total.count).toBe(1)
    const sinceApproval = Date.parse(finished_at) - Date.parse(approval.decided_at)
    expect(Math.abs((await stats(agent)).total.mean_ms - sinceApproval)).toBeLessThan(2)
  })
})
