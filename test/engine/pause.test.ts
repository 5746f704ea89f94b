import { afterEach, beforeEach, expect, test } from 'vitest'
import { eventually, openBank, outcomeOf, tally, times } from '../support/bank.ts'
import { rewrittenProject } from '../support/rewritten-project.ts'

let bank
beforeEach(async () => {
  bank = await openBank()
  await times(2, () => bank.startWorker())
})
afterEach(() => bank.close())

const statusOf = async (id) => (await bank.get(`/executions/${id}?wait=0.3`)).body.status

test('pausing one action holds it back, in atomic batches too, and no other', async () => {
  expect((await bank.acta('pause', 'echo')).code).toBe(0)
  const held = await bank.submit('echo', {})
  const { items } = (await bank.post('/executions', { atomic: true, items: [{ action: 'stamp' }, { action: 'echo' }] }))
    .body
  expect((await bank.run('stamp', {})).status).toBe('success')
  expect([await statusOf(held), await statusOf(items[0].execution_id)]).toEqual(['pending', 'pending'])
  await bank.acta('resume', 'echo')
  for (const id of [held, items[0].execution_id]) expect((await bank.outcome(id)).status).toBe('success')
  expect(await bank.acta('pause', 'ehco')).toEqual({ code: 1, lines: ['There is no action "ehco".'] })
})

test('pausing everything returns only when nothing is running', async () => {
  const running = await bank.submit('nap', { seconds: 3, key: 'k' })
  await eventually(bank.sleepers).toBe(1)
  await bank.acta('pause')
  expect(await bank.effectsOf(running)).toBe(1)
  const held = await bank.submit('echo', {})
  expect((await bank.acta('resume', 'echo')).lines[0]).toContain('still paused')
  expect(await statusOf(held)).toBe('pending')
  await bank.acta('resume')
  expect((await bank.outcome(held)).status).toBe('success')
})

test('the recipe for renaming a column while work is pending loses none', async () => {
  const account_id = await bank.account()
  const project = rewrittenProject((source) => source.replace(/(?<!name: '|a |the |The )balance/g, 'funds'))
  const paid = await bank.run('pay', { account_id: await bank.account(5), amount: 5 })
  let calling = true
  const ids = []
  const traffic = (async () => {
    while (calling) ids.push(await bank.submit('deposit-in-order', { account_id, amount: 1 }))
  })()

  await bank.acta('pause')
  await bank.query('alter table accounts rename balance to funds')
  expect((await bank.acta('deploy', project)).code).toBe(0)
  expect((await bank.acta('resume', '--latest')).lines[0]).toMatch(/^Moved [1-9]/)
  calling = false
  await traffic

  await bank.outcome(ids.at(-1))
  const outcomes = await bank.query('select status, error from acta.action_executions')
  expect(tally(outcomes.map(outcomeOf))).toEqual({ success: ids.length + 1 })
  expect((await bank.post(`/executions/${paid.execution_id}/rollback?wait=30`)).status).toBe(200)
  expect(await bank.query('select funds::integer from accounts order by id')).toEqual([
    { funds: ids.length },
    { funds: 5 },
  ])
})

test('pending work is not moved to a version with other input rules', async () => {
  await bank.acta('pause')
  const id = await bank.submit('deposit', { account_id: 1, amount: 500 })
  await bank.acta(
    'deploy',
    rewrittenProject((source) => source.replace('z.number().positive()', 'z.number().max(10)')),
  )
  const { code, lines } = await bank.acta('resume', '--latest')
  expect([code, lines[0]]).toEqual([1, expect.stringContaining('another input schema')])
  expect(await statusOf(id)).toBe('pending')
})
