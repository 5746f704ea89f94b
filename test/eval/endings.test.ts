import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { readSuite } from '../../src/eval/suite.ts'
import { startModels } from '../support/models.ts'
import { payoutProject, runEval } from './support.ts'

const dir = payoutProject()
const timeout = 120_000
const models = await startModels(({ task, step, results }) => {
  if (task.includes('Hang.')) return { respond: () => {} }
  return step ? results[0].text : { calls: [{ name: 'pay', arguments: { amount: 5 } }] }
})
afterAll(async () => {
  await models.close()
  rmSync(dir, { recursive: true })
})

const clerk = { model: 'openai:m', system_prompt: 'You pay.', actions: ['pay'] }
const task = { name: 'pays', goal: 'Pay 5.', expect: {} }

function write(name, fields) {
  const file = join(dir, `${name}.json`)
  writeFileSync(file, JSON.stringify({ project: '.', trials: 1, agents: { clerk }, tasks: [task], ...fields }))
  return file
}

test('rejects a request, and says so when --update accepts a lower rate', { timeout }, async () => {
  const data = [{ sql: 'select amount from payouts', rows: [] }]
  const tasks = [
    { ...task, name: 'rejected', approvals: { pay: 'reject' }, expect: { result_contains: 'approval_rejected', data } },
    { ...task, name: 'undecided' },
  ]
  const { code, text } = await runEval([write('reject', { tasks }), '--update'], models.env)
  expect(text).toContain('rejected, trial 1 of 1: passed')
  expect(text).toContain('The status is awaiting_approval, not completed.')
  expect(text).toContain('The lower rates are now the baseline.')
  expect(code).toBe(0)
})

test('a timeout is an error, and writes no baseline', { timeout }, async () => {
  const file = write('hang', { timeout_seconds: 1, tasks: [{ ...task, goal: 'Hang.' }] })
  const { code, text } = await runEval([file, '--update'], models.env)
  expect(text).toContain('It did not end within timeout_seconds (1).')
  expect(code).toBe(2)
  expect(existsSync(join(dir, 'hang.baseline.json'))).toBe(false)
})

test('refuses an agent that would have to approve its own requests', () => {
  expect(() => readSuite(write('own', { agents: { 'acta-eval': clerk } }))).toThrow('This id is reserved.')
})

test('refuses a query with two columns of one name, which would leave one unchecked', { timeout }, async () => {
  const data = [
    { sql: 'select name from generate_series(1, 2) name order by 1 desc', rows: [{ name: 2 }, { name: 1 }] },
    { sql: 'select sum(1), sum(2)', rows: [{ sum: 2 }] },
  ]
  const { code, text } = await runEval([write('twice', { tasks: [{ ...task, expect: { data } }] })], models.env)
  expect(text).toMatch(/data\W1\W+sql.*Two columns are named "sum"/)
  expect(code).toBe(2)
})
