import { readFileSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { useProject } from '../actions/deploy-support.ts'

const project = useProject(readFileSync('examples/loan/schema.sql', 'utf8'))
beforeAll(() => project.deploy('examples/loan'))

/** Submits an application, and returns a function that calls an action on it and keeps its state. */
async function submit(user_id, amount) {
  const { output, state_key, state_patch: state } = await project.call('loan-submit', { user_id, amount })
  expect(state_key).toBe(`loan-${output.application_id}`)
  return async (name, input = {}, options = {}) => {
    const result = await project.call(name, { ...output, ...input }, { state, ...options })
    if (result.approval_ms) return 'waits'
    return result.refused ?? Object.assign(state, result.state_patch).step
  }
}

const document = { kind: 'income', uri: 'documents/income.pdf' }

test('the example input of loan-submit succeeds every time', async () => {
  const [input] = (await project.stored('loan-submit')).input_schema.examples
  for (const _ of [1, 2]) expect((await project.call('loan-submit', input)).refused).toBeNull()
})

test('a loan is submitted, documented, assessed and approved once, within the credit limit', async () => {
  const [first, second] = [await submit('user-1', 30_000), await submit('user-1', 30_000)]
  expect(await first('loan-approval')).toBe('state')
  for (const loan of [first, second]) {
    expect(await loan('loan-document-upload', document)).toBe('documented')
    expect(await loan('loan-assess')).toBe('assessed')
  }
  expect(await first('loan-approval')).toBe('waits')
  expect(await first('loan-approval', {}, { mode: 'approved' })).toBe('approved')
  expect(await first('loan-approval')).toBe('state')
  expect(await second('loan-approval')).toBe('within_limit')
  expect(await project.query("select credit_limit from users where id = 'user-1'")).toEqual([{ credit_limit: '20000' }])
})

test('a loan of 10,000 needs no approval, and its rollback gives the credit back', async () => {
  const loan = await submit('user-2', 10_000)
  await loan('loan-document-upload', document)
  await loan('loan-assess')
  const credit = async () => (await project.query("select credit_limit from users where id = 'user-2'"))[0].credit_limit
  expect(await loan('loan-approval')).toBe('approved')
  expect(await credit()).toBe('0')
  const [original] = await project.query('select max(id)::int as approval_id from approval_records')
  await loan('loan-approval', {}, { mode: 'rollback', original })
  expect(await credit()).toBe('10000')
})

test('a low score is referred until it is raised', async () => {
  const loan = await submit('user-3', 100)
  await loan('loan-document-upload', document)
  expect(await loan('loan-assess')).toBe('referred')
  const { output } = await project.call('credit-score-update', { user_id: 'user-3', score: 700, reason: 'Review' })
  expect(output).toEqual({ old_score: 540, new_score: 700 })
  expect(await loan('loan-assess')).toBe('assessed')
})
