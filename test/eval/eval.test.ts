import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeEach, expect, test } from 'vitest'
import { startModels } from '../support/models.ts'
import { payoutProject, runEval } from './support.ts'

const dir = payoutProject()
const file = join(dir, 'pay.json')
const models = await startModels()
const timeout = 120_000
afterAll(async () => {
  await models.close()
  rmSync(dir, { recursive: true })
})
beforeEach(() => {
  models.script = ({ step, results }) =>
    step ? results[0].text : { calls: [{ name: 'pay', arguments: { amount: 5 } }] }
})

const payouts = (rows) => ({ sql: 'select amount from payouts;', rows })
const approved = {
  name: 'approved',
  goal: 'Pay 5.',
  approvals: { pay: 'approve' },
  expect: {
    calls: ['pay'],
    data: [
      payouts([{ amount: 5 }]),
      { sql: 'select count(*) from acta.outbox_queue', rows: [{ count: 1 }] },
      { sql: 'select name from acta.destinations', rows: [] },
    ],
  },
}

function write(tasks, system_prompt = 'You pay.') {
  const agents = { clerk: { model: 'anthropic:m', system_prompt, actions: ['pay'] } }
  const setup = `insert into acta.destinations (name, url, secret) values ('bank', '${models.url}', 'whsec_AAAA')`
  writeFileSync(file, JSON.stringify({ project: '.', trials: 1, setup, agents, tasks }, null, 2))
}

test('records, replays offline, and tells a regression from a stale recording and an outage', { timeout }, async () => {
  const waits = { name: 'waits', goal: 'Pay 5.', expect: { status: 'awaiting_approval', data: [payouts([])] } }
  write([approved, waits])
  expect((await runEval([file, '--record', '--update'], models.env)).text).toContain('No regression.')
  const baseline = readFileSync(join(dir, 'pay.baseline.json'), 'utf8')
  const full = { passed: 1, trials: 1 }
  expect(JSON.parse(baseline)).toEqual({ tasks: { approved: full, waits: full } })
  expect(readFileSync(join(dir, 'pay.replies.yaml'), 'utf8')).not.toContain('test-key')

  write([{ ...approved, expect: { data: [payouts([{ amount: 6 }])] } }])
  const faults = ['The query data.0 gave [{"amount":5}], not [{"amount":6}].']
  expect(await runEval([file, '--replay', '--json'])).toMatchObject({
    code: 1,
    report: { removed: ['waits'], tasks: [{ change: 'regressed', failures: [{ trial: 1, faults }] }] },
  })

  write([approved], 'You pay twice.')
  const stale = await runEval([file, '--replay'])
  expect(stale.text).toContain('no longer fits at step 1: the system prompt changed')
  expect(stale.code).toBe(2)

  models.script = () => ({ status: 503 })
  write([{ ...approved, expect: { status: 'failed' } }])
  expect(await runEval([file, '--update', '--json'], models.env)).toMatchObject({
    code: 2,
    report: { outcome: 'error', tasks: [{ change: 'error', pass_rate: null }] },
  })
  expect(readFileSync(join(dir, 'pay.baseline.json'), 'utf8')).toBe(baseline)
})
