import assert from 'node:assert/strict'
import { createClient } from '../../dist/client/index.js'
import type { paths } from './generated/paths.ts'

const acta = createClient<paths>({ url: process.env.ACTA_URL ?? '', key: process.env.ACTA_KEY ?? '' })

const { application_id } = await acta.run('loan-submit', { user_id: 'user-1', amount: 5000 })
await acta.run('loan-document-upload', { application_id, kind: 'income', uri: 'payslip.pdf' })
assert.equal((await acta.run('loan-assess', { application_id })).result, 'assessed')
assert.ok((await acta.run('loan-approval', { application_id })).approval_id > 0)

const tree = { label: 'root', children: [{ label: 'leaf', children: [] }] }
await acta.run('a-b', tree)
assert.equal((await acta.run('a_b', { tree })).tree.children[0].label, 'leaf')

// @ts-expect-error An amount is a number.
await assert.rejects(acta.run('loan-submit', { user_id: 'user-1', amount: 'lots' }), { code: 'invalid_input' })
// @ts-expect-error A label is a string at any depth.
await assert.rejects(acta.run('a-b', { label: '', children: [{ label: 1, children: [] }] }), { code: 'invalid_input' })
// @ts-expect-error This is the input of a-b.
await assert.rejects(acta.run('a_b', tree), { code: 'invalid_input' })
// @ts-expect-error There is no such action.
await assert.rejects(acta.run('loan-forgive', {}), { code: 'action_not_found' })
