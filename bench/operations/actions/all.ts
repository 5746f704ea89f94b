import { defineAction, sql, z } from 'acta-server'
import charges from '../../actions/charge.ts'

const pay = defineAction({
  name: 'pay',
  description: 'Pay a user, and tell the shop.',
  input: z.object({ user_id: z.int32(), amount: z.int32().positive(), note: z.string().max(200_000).optional() }),
  effect: ({ input, step }) => {
    step.run(sql`update users set balance = balance + ${input.amount} where id = ${input.user_id}`)
    step.send('shop', { user_id: input.user_id })
  },
  rollback: ({ input, step }) => {
    step.run(sql`update users set balance = balance - ${input.amount} where id = ${input.user_id}`)
  },
})

const payWithApproval = defineAction({ ...pay, name: 'pay_with_approval', approval: true })

const payWithState = defineAction({
  ...pay,
  name: 'pay_with_state',
  state: { key: 'user-{input.user_id}', to: 'paid', set: ({ input }) => ({ amount: input.amount }) },
})

export default [...charges, pay, payWithState, payWithApproval]
