import assert from 'node:assert/strict'
import { Api } from './generated/swagger.ts'

const { actions } = new Api({
  baseUrl: process.env.ACTA_URL,
  baseApiParams: { headers: { authorization: `Bearer ${process.env.ACTA_KEY}` } },
})
const wait = { wait: 60 }

const submitted = await actions.executeLoanSubmit({ user_id: 'user-1', amount: 5000 }, wait)
const { application_id } = submitted.data.output
await actions.executeLoanDocumentUpload({ application_id, kind: 'income', uri: 'payslip.pdf' }, wait)
assert.equal((await actions.executeLoanAssess({ application_id }, wait)).data.output.result, 'assessed')
assert.ok((await actions.executeLoanApproval({ application_id }, wait)).data.output.approval_id > 0)

// This generator ignores case and underscores, and numbers the names that then meet.
const tree = { label: 'root', children: [{ label: 'leaf', children: [] }] }
assert.equal((await actions.executeAB(tree, wait)).data.action, 'a-b')
assert.equal((await actions.executeAB2({ tree }, wait)).data.output.tree.children[0].label, 'leaf')

// @ts-expect-error An amount is a number.
await assert.rejects(actions.executeLoanSubmit({ user_id: 'user-1', amount: 'lots' }), { status: 422 })
