import { defineAction, sql, z } from 'acta-server'

export default defineAction({
  name: 'loan-submit',
  description: 'Submit a loan application for a user.',
  input: z
    .object({ user_id: z.string(), amount: z.number().positive(), purpose: z.string().max(500).optional() })
    .meta({ examples: [{ user_id: 'user-1', amount: 5000, purpose: 'A new roof' }] }),
  output: z.object({ application_id: z.int() }),

  preconditions: ({ input }) => ({
    user_exists: {
      holds: sql`exists (select from users where id = ${input.user_id})`,
      message: 'There is no such user.',
    },
    whole_cents: {
      holds: sql`${input.amount} = round(${input.amount}, 2)`,
      message: 'The amount may have at most two decimals.',
    },
  }),

  effect: ({ input, step }) => {
    const application = step.one(sql<{ id: number }>`
      insert into loan_applications (user_id, amount, purpose)
      values (${input.user_id}, ${input.amount}, ${input.purpose}) returning id`)
    return { application_id: application.id }
  },

  state: {
    key: 'loan-{output.application_id}',
    to: 'submitted',
    set: ({ input }) => ({ user_id: input.user_id, amount: input.amount }),
  },
})
