import { defineAction, sql } from 'acta-server'
import { orderDetails } from '../lib/details.ts'
import { orderIs, orderKey, setStatus } from '../lib/orders.ts'
import { addToGiftCard, appendPayment } from '../lib/payments.ts'
import { loadSwap, swapInput, swapRules } from '../lib/swaps.ts'

export default defineAction({
  name: 'modify_pending_order_items',
  description: 'Swap items of a pending order for other variants, and settle the price difference. Works only once.',
  input: swapInput,
  orderKey,

  load: ({ input, query }) => loadSwap(input, query),

  preconditions: ({ input, loaded }) => ({ ...orderIs(loaded.order, 'pending'), ...swapRules(input, loaded) }),

  effect: ({ input, loaded: { order, swap }, step }) => {
    const type = sql`case when ${swap.difference} > 0 then 'payment' else 'refund' end`
    step.run(appendPayment(input.order_id, type, sql`abs(${swap.difference})`, input.payment_method_id))
    step.run(addToGiftCard(order.user_id, input.payment_method_id, sql`-${swap.difference}`))

    // Each pair sees the swaps before it, so after A for B, B for C can take the item that was just A.
    step.run(sql`
      with recursive swapping (done, ids, touched) as (
        select 0, array(select item_id from order_items where order_id = ${input.order_id} order by position), '{}'::int[]
        union all
        select done + 1, ids[:place - 1] || ${input.new_item_ids}[done + 1] || ids[place + 1:], touched || place
        from swapping, array_position(ids, ${input.item_ids}[done + 1]) place
        where done < ${input.item_ids.length}
      )
      update order_items i set item_id = v.item_id, price = v.price, options = v.options
      from swapping s, variants v
      where s.done = ${input.item_ids.length} and i.order_id = ${input.order_id} and i.position = any(s.touched)
        and v.product_id = i.product_id and v.item_id = s.ids[i.position]`)

    step.run(setStatus(input.order_id, 'pending (item modified)'))
    return orderDetails(input.order_id)
  },
})
