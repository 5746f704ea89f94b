import { defineAction, type Sql, type Steps, sql, z } from 'acta-server'
import { order, product, user } from '../lib/records.ts'

const addressOf = sql`jsonb_to_record(r.address)
  a (address1 text, address2 text, city text, state text, country text, zip text)`

function replaceProducts(step: Steps, products: Sql): void {
  const records = sql`jsonb_to_recordset(${products}) r (product_id text, name text, variants jsonb)`
  step.run(sql`delete from products where product_id in (select product_id from ${records})`)
  step.run(sql`insert into products select product_id, name from ${records}`)
  step.run(sql`
    insert into variants select product_id, v.*
    from ${records}, jsonb_each(r.variants) e,
      jsonb_to_record(e.value) v (item_id text, options jsonb, available boolean, price numeric)`)
}

function replaceUsers(step: Steps, users: Sql): void {
  const records = sql`jsonb_to_recordset(${users})
    r (user_id text, name jsonb, email text, address jsonb, payment_methods jsonb, orders text[])`
  step.run(sql`delete from users where user_id in (select user_id from ${records})`)
  step.run(sql`
    insert into users select user_id, name ->> 'first_name', name ->> 'last_name', email, a.*
    from ${records}, ${addressOf}`)
  step.run(sql`
    insert into payment_methods select user_id, m.*
    from ${records}, jsonb_each(r.payment_methods) e,
      jsonb_to_record(e.value) m (id text, source text, brand text, last_four text, balance numeric)`)
  step.run(sql`
    insert into user_orders select user_id, position, order_id
    from ${records}, unnest(r.orders) with ordinality o (order_id, position)`)
}

function replaceOrders(step: Steps, orders: Sql): void {
  const records = sql`jsonb_to_recordset(${orders}) r (
    order_id text, user_id text, status text, cancel_reason text, address jsonb,
    items jsonb, fulfillments jsonb, payment_history jsonb,
    exchange_items text[], exchange_new_items text[], exchange_payment_method_id text, exchange_price_difference numeric,
    return_items text[], return_payment_method_id text)`
  const insertList = (table: Sql, list: Sql, columns: Sql): void =>
    step.run(sql`
      insert into ${table} select order_id, position, entry.*
      from ${records}, jsonb_array_elements(${list}) with ordinality e (value, position),
        jsonb_to_record(e.value) entry (${columns})`)

  step.run(sql`delete from orders where order_id in (select order_id from ${records})`)
  step.run(sql`insert into orders select order_id, user_id, status, cancel_reason, a.* from ${records}, ${addressOf}`)
  insertList(
    sql`order_items`,
    sql`r.items`,
    sql`product_id text, item_id text, name text, price numeric, options jsonb`,
  )
  insertList(sql`fulfillments`, sql`r.fulfillments`, sql`tracking_id text[], item_ids text[]`)
  insertList(sql`payments`, sql`r.payment_history`, sql`transaction_type text, amount numeric, payment_method_id text`)

  const exchange = sql`exchange_items, exchange_new_items, exchange_payment_method_id, exchange_price_difference`
  step.run(sql`insert into exchanges select order_id, ${exchange} from ${records} where num_nonnulls(${exchange}) > 0`)
  const returned = sql`return_items, return_payment_method_id`
  step.run(sql`insert into returns select order_id, ${returned} from ${records} where num_nonnulls(${returned}) > 0`)
}

const distinctIds = (records: Sql, id: string) =>
  sql`(select count(distinct r ->> ${id}) = count(*) from jsonb_array_elements(${records}) r)`

const keyedById = (records: Sql, map: string, id: string) =>
  sql`not exists (select from jsonb_array_elements(${records}) r, jsonb_each(r -> ${map}) e where e.key <> e.value ->> ${id})`

export default defineAction({
  name: 'import_records',
  description: 'Add products, users and orders, replacing any that have the same id.',
  input: z.object({
    products: z.array(product).default([]),
    users: z.array(user).default([]),
    orders: z.array(order).default([]),
  }),
  output: z.object({ products: z.int(), users: z.int(), orders: z.int() }),
  // Each delete removes one row for each record given. Child rows go by cascade, which is not counted.
  maxRows: 100_000,

  preconditions: ({ input: { products, users, orders } }) => ({
    distinct_ids: {
      holds: sql`${distinctIds(products, 'product_id')} and ${distinctIds(users, 'user_id')}
        and ${distinctIds(orders, 'order_id')}`,
      message: 'Two records have the same id.',
    },
    keyed_by_id: {
      holds: sql`${keyedById(products, 'variants', 'item_id')} and ${keyedById(users, 'payment_methods', 'id')}`,
      message: 'Each variant and payment method must be listed under its own id.',
    },
  }),

  effect: ({ input: { products, users, orders }, step }) => {
    replaceProducts(step, products)
    replaceUsers(step, users)
    replaceOrders(step, orders)
    return { products: products.length, users: users.length, orders: orders.length }
  },
})
