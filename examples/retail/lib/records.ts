import { z } from 'acta-server'

export const address = z.object({
  address1: z.string(),
  address2: z.string(),
  city: z.string(),
  state: z.string(),
  country: z.string(),
  zip: z.string(),
})

export const itemIds = z.array(z.string())
export const cancelReason = z.enum(['no longer needed', 'ordered by mistake'])
const options = z.record(z.string(), z.string())

export const product = z.object({
  product_id: z.string(),
  name: z.string(),
  variants: z.record(z.string(), z.object({ item_id: z.string(), options, available: z.boolean(), price: z.number() })),
})

const paymentMethod = z.object({
  id: z.string(),
  source: z.enum(['credit_card', 'gift_card', 'paypal']),
  brand: z.string().nullish(),
  last_four: z.string().nullish(),
  balance: z.number().nullish(),
})

export const user = z.object({
  user_id: z.string(),
  name: z.object({ first_name: z.string(), last_name: z.string() }),
  email: z.string(),
  address,
  payment_methods: z.record(z.string(), paymentMethod),
  orders: z.array(z.string()),
})

export const order = z.object({
  order_id: z.string(),
  user_id: z.string(),
  status: z.string(),
  address,
  items: z.array(
    z.object({ name: z.string(), product_id: z.string(), item_id: z.string(), price: z.number(), options }),
  ),
  fulfillments: z.array(z.object({ tracking_id: z.array(z.string()), item_ids: itemIds })),
  payment_history: z.array(
    z.object({ transaction_type: z.enum(['payment', 'refund']), amount: z.number(), payment_method_id: z.string() }),
  ),
  cancel_reason: cancelReason.nullish(),
  exchange_items: itemIds.nullish(),
  exchange_new_items: itemIds.nullish(),
  exchange_payment_method_id: z.string().nullish(),
  exchange_price_difference: z.number().nullish(),
  return_items: itemIds.nullish(),
  return_payment_method_id: z.string().nullish(),
})
