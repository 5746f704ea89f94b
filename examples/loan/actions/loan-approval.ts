import { defineAction, sql, z } from 'acta-server'

export default defineAction({
  name: 'loan-approval',
  description: 'Approve a loan application that has passed its credit assessment. Over 10,000 it waits for a person.',
  input: z.object({ application_id: z.int(), note: z.string().optional() }),
  output: z.object({ approval_id: z.int() }),

  load: ({ input, query }) => ({
    loan: query.maybe(sql<{ user_id: string; amount: number }>`
      select user_id, amount from loan_applications where id = ${input.application_id}`),
  }),

  preconditions: ({ loaded }) => ({
    exists: { holds: sql`${loaded.loan.user_id} is not null`, message: 'There is no such application.' },
    within_limit: {
      holds: sql`select credit_limit >= ${loaded.loan.amount} from users where id = ${loaded.loan.user_id}`,
      message: sql`format('%s is over the credit limit.', ${loaded.loan.amount})`,
    },
  }),

  approval: ({ loaded }) => sql`${loaded.loan.amount} > 10000`,

  effect: ({ input, loaded, caller, step }) => {
    const { user_id, amount } = loaded.loan
    step.run(sql`update users set credit_limit = credit_limit - ${amount} where id = ${user_id}`)
    step.run(sql`update loan_applications set status = 'approved' where id = ${input.application_id}`)
    const record = step.one(sql<{ id: number }>`
      insert into approval_records (application_id, approver, note)
      values (${input.application_id}, ${caller.agent_id}, ${input.note}) returning id`)
    return { approval_id: record.id }
  },

  postconditions: ({ input }) => ({
    documented: {
      holds: sql`exists (select from loan_documents where application_id = ${input.application_id})`,
      message: 'An approved loan must have a document.',
    },
  }),

  state: {
    key: 'loan-{input.application_id}',
    from: ['assessed'],
    to: 'approved',
    set: ({ output }) => ({ approval_id: output.approval_id }),
  },

  // The state goes back to "assessed" by itself.
  rollback: ({ input, output, loaded, step }) => {
    const { user_id, amount } = loaded.loan
    step.one(sql`delete from approval_records where id = ${output.approval_id}`)
    step.run(sql`update loan_applications set status = 'assessed' where id = ${input.application_id}`)
    step.run(sql`update users set credit_limit = credit_limit + ${amount} where id = ${user_id}`)
  },
})
