import { defineAction, sql, z } from 'acta-server'
import charges from '../../actions/charge.ts'

const charge = charges[0] as (typeof charges)[number]

export default [
  defineAction({ ...charge, name: 'charge_in_order', orderKey: 'user-{input.user_id}' }),

  defineAction({
    name: 'charge_slowly',
    description: 'Wait 100 ms, then charge a user.',
    input: z.object({ user_id: z.int32(), amount: z.int32().positive() }),
    effect: ({ input, step }) => {
      step.one(sql`select true as slept from pg_sleep(0.1)`)
      step.run(sql`update users set balance = balance - ${input.amount} where id = ${input.user_id}`)
      step.run(sql`insert into ledger (user_id, amount) values (${input.user_id}, ${input.amount})`)
    },
  }),

  defineAction({
    name: 'file_invoice',
    description: "Store an invoice's lines, and record it in the ledger.",
    input: z.object({
      user_id: z.int32(),
      lines: z.array(z.object({ sku: z.string(), text: z.string(), cents: z.int32() })),
    }),
    effect: ({ input, step }) => {
      step.run(sql`insert into invoices values (${input.user_id}, ${input.lines})`)
      step.run(sql`insert into ledger (user_id, amount) values (${input.user_id}, 0)`)
    },
  }),
]
