import { type Placeholder, type Precondition, type Queries, sql, type ValueOf, z } from 'acta-server'
import { findOrder, holdsItems } from './orders.ts'
import { findMethod, methodCovers, methodExists } from './payments.ts'
import { itemIds } from './records.ts'

export const swapInput = z.object({
  order_id: z.string(),
  item_ids: itemIds.describe('The items to give up. Repeat an id to swap it more than once.'),
  new_item_ids: itemIds.describe('What replaces each of them: an available variant of the same product.'),
  payment_method_id: z.string().describe('Pays or receives the price difference.'),
})

type SwapInput = Placeholder<z.output<typeof swapInput>>

export function loadSwap(input: SwapInput, query: Queries) {
  const order = query.maybe(findOrder(input.order_id))
  return {
    order,
    method: query.maybe(findMethod(order.user_id, input.payment_method_id)),
    swap: query.one(sql<{ available_pairs: number; difference: number }>`
      select count(*) as available_pairs, coalesce(sum(v.price - held.price), 0) as difference
      from unnest(${input.item_ids}, ${input.new_item_ids}) pair (old_id, new_id)
      cross join lateral (
        select product_id, price from order_items
        where order_id = ${input.order_id} and item_id = pair.old_id order by position limit 1
      ) held
      join variants v on v.product_id = held.product_id and v.item_id = pair.new_id and v.available`),
  }
}

export const swapRules = (
  input: SwapInput,
  { method, swap }: Placeholder<ValueOf<ReturnType<typeof loadSwap>>>,
): Record<string, Precondition> => ({
  equal_lengths: {
    holds: sql`${input.item_ids.length} = ${input.new_item_ids.length}`,
    message: 'item_ids and new_item_ids must be equally long.',
  },
  holds_items: holdsItems(input.order_id, input.item_ids),
  variants_available: {
    holds: sql`${swap.available_pairs} = ${input.item_ids.length}`,
    message: 'Each new item must be an available variant of the product that it replaces.',
  },
  method_exists: methodExists(method),
  gift_card_covers: methodCovers(method, swap.difference),
})
