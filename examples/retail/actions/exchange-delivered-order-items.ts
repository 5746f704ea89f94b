import { defineAction, sql } from 'acta-server'
import { orderDetails } from '../lib/details.ts'
import { orderIs, orderKey, setStatus, sorted } from '../lib/orders.ts'
import { loadSwap, swapInput, swapRules } from '../lib/swaps.ts'

export default defineAction({
  name: 'exchange_delivered_order_items',
  description: 'Request an exchange of delivered items for other variants. No money moves yet.',
  input: swapInput,
  orderKey,

  load: ({ input, query }) => loadSwap(input, query),

  preconditions: ({ input, loaded }) => ({ ...orderIs(loaded.order, 'delivered'), ...swapRules(input, loaded) }),

  effect: ({ input, loaded, step }) => {
    step.run(sql`
      insert into exchanges (order_id, item_ids, new_item_ids, payment_method_id, price_difference)
      values (${input.order_id}, ${sorted(input.item_ids)}, ${sorted(input.new_item_ids)},
        ${input.payment_method_id}, ${loaded.swap.difference})
      on conflict (order_id) do update set item_ids = excluded.item_ids, new_item_ids = excluded.new_item_ids,
        payment_method_id = excluded.payment_method_id, price_difference = excluded.price_difference`)
    step.run(setStatus(input.order_id, 'exchange requested'))
    return orderDetails(input.order_id)
  },
})
