import { defineAction, sql, z } from 'acta-server'

export default defineAction({
  name: 'credit-score-update',
  description: "Set a user's credit score, and record why it changed.",
  input: z.object({ user_id: z.string(), score: z.int32().min(300).max(850), reason: z.string().min(1) }),
  output: z.object({ old_score: z.int(), new_score: z.int() }),
  orderKey: 'user-{input.user_id}',

  load: ({ input, query }) => ({
    user: query.maybe(sql<{ credit_score: number }>`select credit_score from users where id = ${input.user_id}`),
  }),

  preconditions: ({ loaded }) => ({
    user_exists: { holds: sql`${loaded.user.credit_score} is not null`, message: 'There is no such user.' },
  }),

  effect: ({ input, loaded, caller, step }) => {
    step.run(sql`update users set credit_score = ${input.score} where id = ${input.user_id}`)
    step.run(sql`
      insert into credit_score_changes (user_id, old_score, new_score, reason, changed_by)
      values (${input.user_id}, ${loaded.user.credit_score}, ${input.score}, ${input.reason}, ${caller.agent_id})`)
    return { old_score: loaded.user.credit_score, new_score: input.score }
  },
})
