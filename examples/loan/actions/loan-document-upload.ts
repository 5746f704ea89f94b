import { defineAction, z } from 'acta-server'

export default defineAction({
  name: 'loan-document-upload',
  description: 'Attach a document to a loan application. A referred application can then be assessed again.',
  input: z.object({
    application_id: z.int(),
    kind: z.enum(['identity', 'income', 'collateral']),
    uri: z.string().min(1).max(2000).describe('Where the document is stored'),
  }),
  output: z.object({ document_id: z.int() }),
  idempotency: ['application_id', 'kind', 'uri'],

  effect: ({ input, caller, db, step }) => {
    const { application_id, kind, uri } = input
    const document = step.one(
      db
        .insertInto('loan_documents')
        .values({ application_id, kind, uri, uploaded_by: caller.agent_id })
        .returning('id'),
    )
    return { document_id: document.id }
  },

  state: {
    key: 'loan-{input.application_id}',
    from: ['submitted', 'documented', 'referred'],
    to: 'documented',
    set: ({ output }) => ({ last_document_id: output.document_id }),
  },
})
