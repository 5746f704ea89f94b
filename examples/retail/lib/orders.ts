import { type Placeholder, type Precondition, sql } from 'acta-server'

type Text = Placeholder<string>
type Order = Placeholder<{ user_id: string; status: string }>

/** Calls on one order run in the order accepted. */
export const orderKey = 'order-{input.order_id}'

export const findOrder = (orderId: Text) =>
  sql<{ user_id: string; status: string }>`select user_id, status from orders where order_id = ${orderId}`

export const orderExists = (orderId: Text): Precondition => ({
  holds: sql`exists (select from orders where order_id = ${orderId})`,
  message: 'There is no such order.',
})

export const userExists = (userId: Text): Precondition => ({
  holds: sql`exists (select from users where user_id = ${userId})`,
  message: 'There is no such user.',
})

export const orderIs = (order: Order, status: string): Record<string, Precondition> => ({
  order_exists: { holds: sql`${order.status} is not null`, message: 'There is no such order.' },
  [`order_${status}`]: {
    holds: sql`${order.status} = ${status}`,
    message: sql`format('The order is %s, and not %s.', ${order.status}, ${status})`,
  },
})

export const holdsItems = (orderId: Text, itemIds: Placeholder<string[]>): Precondition => ({
  holds: sql`not exists (
    select unnest(${itemIds}) except all select item_id from order_items where order_id = ${orderId})`,
  message: 'The order does not hold all of these items, counting repeats.',
})

export const setStatus = (orderId: Text, status: string) =>
  sql`update orders set status = ${status} where order_id = ${orderId}`

/** In byte order, whatever the database's collation. */
export const sorted = (itemIds: Placeholder<string[]>) =>
  sql`array(select id from unnest(${itemIds}) id order by id collate "C")`
