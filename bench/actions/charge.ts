import { defineAction, sql, z } from 'acta-server'

export const charge = defineAction({
  name: 'charge',
  description: "Take an amount from a user's balance, and record it in the ledger.",
  input: z.object({ user_id: z.int32(), amount: z.int32().positive() }),
  preconditions: ({ input }) => ({
    covered: {
      holds: sql`select balance >= ${input.amount} from users where id = ${input.user_id}`,
      message: 'The balance is too low.',
    },
  }),
  effect: ({ input, step }) => {
    step.run(sql`update users set balance = balance - ${input.amount} where id = ${input.user_id}`)
    const entry = step.one(sql<{ id: number }>`
      insert into ledger (user_id, amount) values (${input.user_id}, ${input.amount}) returning id`)
    return { ledger_id: entry.id }
  },
})

const chargeWithState = defineAction({
  ...charge,
  name: 'charge_with_state',
  description: "Charge a user, and move the user's state to charged.",
  state: {
    key: 'user-{input.user_id}',
    from: ['open', 'charged'],
    to: 'charged',
    set: ({ output }) => ({ ledger_id: output.ledger_id }),
  },
})

export default [charge, chargeWithState]
