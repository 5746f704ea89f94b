import { defineAction, sql, z } from 'acta-server'

const chargeInput = z.object({ user_id: z.int32(), amount: z.int32().positive() })

// The two repeat their callbacks because each infers its placeholders' types from its own definition.
export default [
  defineAction({
    name: 'charge',
    description: "Take an amount from a user's balance, and record it in the ledger.",
    input: chargeInput,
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
  }),

  defineAction({
    name: 'charge_with_state',
    description: "Charge a user, and move the user's state to charged.",
    input: chargeInput,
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
    state: {
      key: 'user-{input.user_id}',
      from: ['open', 'charged'],
      to: 'charged',
      set: ({ output }) => ({ ledger_id: output.ledger_id }),
    },
  }),
]
