import { defineAction, z } from 'acta-server'
import { orderDetails, userDetails } from '../lib/details.ts'
import { findOrder, orderIs, orderKey, userExists } from '../lib/orders.ts'
import { address } from '../lib/records.ts'

export default [
  defineAction({
    name: 'modify_user_address',
    description: "Replace a user's address. Their orders keep theirs.",
    input: z.object({ user_id: z.string(), ...address.shape }),
    orderKey: 'user-{input.user_id}',
    preconditions: ({ input }) => ({ user_exists: userExists(input.user_id) }),
    effect: ({ input: { user_id, ...fields }, db, step }) => {
      step.run(db.updateTable('users').set(fields).where('user_id', '=', user_id))
      return userDetails(user_id)
    },
  }),

  defineAction({
    name: 'modify_pending_order_address',
    description: 'Replace the shipping address of a pending order.',
    input: z.object({ order_id: z.string(), ...address.shape }),
    orderKey,
    load: ({ input, query }) => ({ order: query.maybe(findOrder(input.order_id)) }),
    preconditions: ({ loaded }) => orderIs(loaded.order, 'pending'),
    effect: ({ input: { order_id, ...fields }, db, step }) => {
      step.run(db.updateTable('orders').set(fields).where('order_id', '=', order_id))
      return orderDetails(order_id)
    },
  }),
]
