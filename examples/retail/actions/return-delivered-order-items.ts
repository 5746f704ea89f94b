import { defineAction, sql, z } from 'acta-server'
import { orderDetails } from '../lib/details.ts'
import { findOrder, holdsItems, orderIs, orderKey, setStatus, sorted } from '../lib/orders.ts'
import { findMethod, methodExists } from '../lib/payments.ts'
import { itemIds } from '../lib/records.ts'

export default defineAction({
  name: 'return_delivered_order_items',
  description: 'Request a return of delivered items, to be refunded to the original method or a gift card.',
  input: z.object({ order_id: z.string(), item_ids: itemIds, payment_method_id: z.string() }),
  orderKey,

  load: ({ input, query }) => {
    const order = query.maybe(findOrder(input.order_id))
    return { order, method: query.maybe(findMethod(order.user_id, input.payment_method_id)) }
  },

  preconditions: ({ input, loaded: { order, method } }) => ({
    ...orderIs(order, 'delivered'),
    method_exists: methodExists(method),
    refundable_method: {
      holds: sql`${method.source} = 'gift_card' or ${input.payment_method_id} = (
        select payment_method_id from payments where order_id = ${input.order_id} and position = 1)`,
      message: 'A refund goes to the original payment method or to a gift card.',
    },
    holds_items: holdsItems(input.order_id, input.item_ids),
  }),

  effect: ({ input, step }) => {
    step.run(sql`
      insert into returns (order_id, item_ids, payment_method_id)
      values (${input.order_id}, ${sorted(input.item_ids)}, ${input.payment_method_id})
      on conflict (order_id) do update set item_ids = excluded.item_ids, payment_method_id = excluded.payment_method_id`)
    step.run(setStatus(input.order_id, 'return requested'))
    return orderDetails(input.order_id)
  },
})
