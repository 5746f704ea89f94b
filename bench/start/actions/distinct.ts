import { defineAction, sql, z } from 'acta-server'

// No two share a statement or a schema, so nothing that is learnt of one spares work on another.
export default Array.from({ length: Number(process.env.BENCH_ACTIONS) }, (_, index) => {
  const fee = sql.lit(index)
  return defineAction({
    name: `charge_with_fee_${index}`,
    description: `Charge a user, with a fee of ${index}.`,
    input: z.object({
      user_id: z.int32(),
      amount: z
        .int32()
        .min(1)
        .max(1000 + index),
    }),
    preconditions: ({ input }) => ({
      covered: {
        holds: sql`select balance >= ${input.amount} + ${fee} from users where id = ${input.user_id}`,
        message: 'The balance is too low.',
      },
    }),
    effect: ({ input, step }) => {
      step.run(sql`update users set balance = balance - ${input.amount} - ${fee} where id = ${input.user_id}`)
      const entry = step.one(sql<{ id: number }>`
        insert into ledger (user_id, amount) values (${input.user_id}, ${input.amount} + ${fee}) returning id`)
      return { ledger_id: entry.id }
    },
  })
})
