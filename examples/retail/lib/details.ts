import { type Placeholder, sql } from 'acta-server'

const address = sql`jsonb_build_object(
  'address1', address1, 'address2', address2, 'city', city, 'state', state, 'country', country, 'zip', zip)`

/** A user, in the shape that import_records takes. */
export const userDetails = (userId: Placeholder<string>) => sql`
  select jsonb_strip_nulls(jsonb_build_object(
    'user_id', user_id,
    'name', jsonb_build_object('first_name', first_name, 'last_name', last_name),
    'email', email,
    'address', ${address},
    'payment_methods', (
      select coalesce(jsonb_object_agg(payment_method_id, jsonb_build_object(
        'id', payment_method_id, 'source', source, 'brand', brand, 'last_four', last_four, 'balance', balance)), '{}')
      from payment_methods where user_id = u.user_id),
    'orders', array(select order_id from user_orders where user_id = u.user_id order by position)))
  from users u where user_id = ${userId}`

/** An order, in the shape that import_records takes. */
export const orderDetails = (orderId: Placeholder<string>) => sql`
  select jsonb_strip_nulls(jsonb_build_object(
    'order_id', order_id,
    'user_id', user_id,
    'status', status,
    'address', ${address},
    'items', array(
      select to_jsonb(i) - 'order_id' - 'position' from order_items i where order_id = o.order_id order by position),
    'fulfillments', array(
      select jsonb_build_object('tracking_id', tracking_ids, 'item_ids', f.item_ids)
      from fulfillments f where order_id = o.order_id order by position),
    'payment_history', array(
      select to_jsonb(p) - 'order_id' - 'position' from payments p where order_id = o.order_id order by position),
    'cancel_reason', cancel_reason,
    'exchange_items', e.item_ids,
    'exchange_new_items', e.new_item_ids,
    'exchange_payment_method_id', e.payment_method_id,
    'exchange_price_difference', e.price_difference,
    'return_items', r.item_ids,
    'return_payment_method_id', r.payment_method_id))
  from orders o left join exchanges e using (order_id) left join returns r using (order_id)
  where order_id = ${orderId}`
