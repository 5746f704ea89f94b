import { defineAction, sql, z } from 'acta-server'
import { orderDetails } from '../lib/details.ts'
import { findOrder, orderIs, orderKey } from '../lib/orders.ts'
import { cancelReason } from '../lib/records.ts'

export default defineAction({
  name: 'cancel_pending_order',
  description: 'Cancel a pending order, and refund each entry of its payment history.',
  input: z.object({ order_id: z.string(), reason: cancelReason }),
  orderKey,

  load: ({ input, query }) => ({ order: query.maybe(findOrder(input.order_id)) }),

  preconditions: ({ loaded }) => orderIs(loaded.order, 'pending'),

  effect: ({ input, loaded, step }) => {
    step.run(sql`
      update payment_methods m set balance = balance + paid.total
      from (
        select payment_method_id, sum(amount) as total from payments where order_id = ${input.order_id} group by 1
      ) paid
      where m.user_id = ${loaded.order.user_id} and m.payment_method_id = paid.payment_method_id
        and m.source = 'gift_card'`)
    step.run(sql`
      insert into payments (order_id, position, transaction_type, amount, payment_method_id)
      select order_id, position + count(*) over (), 'refund', amount, payment_method_id
      from payments where order_id = ${input.order_id}`)
    step.run(sql`
      update orders set status = 'cancelled', cancel_reason = ${input.reason} where order_id = ${input.order_id}`)
    return orderDetails(input.order_id)
  },
})
