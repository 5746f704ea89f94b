import { defineAction, sql, z } from 'acta-server'

const leastScore = 650

export default defineAction({
  name: 'loan-assess',
  description:
    `Assess a documented application. It passes with a credit score of ${leastScore} or more and an amount within ` +
    'the credit limit, and is otherwise referred.',
  input: z.object({ application_id: z.int() }),
  output: z.object({ result: z.enum(['assessed', 'referred']), credit_score: z.int() }),

  load: ({ input, query }) => ({
    applicant: query.maybe(sql<{ credit_score: number; qualifies: boolean }>`
      select u.credit_score, u.credit_score >= ${leastScore} and a.amount <= u.credit_limit as qualifies
      from loan_applications a join users u on u.id = a.user_id
      where a.id = ${input.application_id}`),
  }),

  preconditions: ({ loaded }) => ({
    exists: { holds: sql`${loaded.applicant.credit_score} is not null`, message: 'There is no such application.' },
  }),

  effect: ({ input, loaded, step }) => {
    const application = step.one(sql<{ status: string }>`
      update loan_applications
      set status = case when ${loaded.applicant.qualifies} then 'assessed' else 'referred' end::loan_status
      where id = ${input.application_id} returning status`)
    return { result: application.status, credit_score: loaded.applicant.credit_score }
  },

  state: {
    key: 'loan-{input.application_id}',
    from: ['documented', 'referred'],
    to: ({ output }) => output.result,
    set: ({ output }) => ({ credit_score: output.credit_score }),
  },
})
