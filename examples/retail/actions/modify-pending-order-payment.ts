import { defineAction, sql, z } from 'acta-server'
import { orderDetails } from '../lib/details.ts'
import { findOrder, orderIs, orderKey } from '../lib/orders.ts'
import { addToGiftCard, appendPayment, findMethod, methodCovers, methodExists } from '../lib/payments.ts'

export default defineAction({
  name: 'modify_pending_order_payment',
  description: 'Pay for a pending order by another method, and refund the first.',
  input: z.object({ order_id: z.string(), payment_method_id: z.string() }),
  orderKey,

  load: ({ input, query }) => {
    const order = query.maybe(findOrder(input.order_id))
    return {
      order,
      method: query.maybe(findMethod(order.user_id, input.payment_method_id)),
      paid: query.maybe(sql<{ amount: number; payment_method_id: string }>`
        select amount, payment_method_id from payments where order_id = ${input.order_id} and position = 1`),
    }
  },

  preconditions: ({ input, loaded: { order, method, paid } }) => ({
    ...orderIs(order, 'pending'),
    method_exists: methodExists(method),
    single_payment: {
      holds: sql`select array_agg(transaction_type) = '{payment}' from payments where order_id = ${input.order_id}`,
      message: "The order's history must be exactly one payment.",
    },
    other_method: {
      holds: sql`${paid.payment_method_id} <> ${input.payment_method_id}`,
      message: 'The order is already paid by this method.',
    },
    gift_card_covers: methodCovers(method, paid.amount),
  }),

  effect: ({ input, loaded: { order, paid }, step }) => {
    step.run(appendPayment(input.order_id, 'payment', paid.amount, input.payment_method_id))
    step.run(appendPayment(input.order_id, 'refund', paid.amount, paid.payment_method_id))
    step.run(addToGiftCard(order.user_id, input.payment_method_id, sql`-${paid.amount}`))
    step.run(addToGiftCard(order.user_id, paid.payment_method_id, paid.amount))
    return orderDetails(input.order_id)
  },
})
