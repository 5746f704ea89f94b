import { defineAction, sql, z } from 'acta-server'

export default defineAction({
  name: 'get_balance',
  description: "Get a user's balance.",
  readOnly: true,
  input: z.object({ user_id: z.int32() }),
  effect: ({ input, step }) => step.one(sql`select balance from users where id = ${input.user_id}`),
})
