import { defineAction, z } from 'acta-server'
import { orderDetails, userDetails } from '../lib/details.ts'
import { orderExists, userExists } from '../lib/orders.ts'
import { order, user } from '../lib/records.ts'

export default [
  defineAction({
    name: 'get_user_details',
    description: "Get a user's name, address, payment methods and order ids.",
    readOnly: true,
    input: z.object({ user_id: z.string() }).meta({ examples: [{ user_id: 'customer-1' }] }),
    output: user,
    preconditions: ({ input }) => ({ user_exists: userExists(input.user_id) }),
    effect: ({ input }) => userDetails(input.user_id),
  }),

  defineAction({
    name: 'get_order_details',
    description: "Get an order's status, address, items, fulfillments and payment history.",
    readOnly: true,
    input: z.object({ order_id: z.string() }),
    output: order,
    preconditions: ({ input }) => ({ order_exists: orderExists(input.order_id) }),
    effect: ({ input }) => orderDetails(input.order_id),
  }),
]
