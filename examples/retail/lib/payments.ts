import { type Placeholder, type Precondition, type Sql, sql } from 'acta-server'

type Text = Placeholder<string>
type Method = Placeholder<{ source: string; balance: number }>

export const findMethod = (userId: Text, methodId: Text) => sql<{ source: string; balance: number }>`
  select source, balance from payment_methods where user_id = ${userId} and payment_method_id = ${methodId}`

export const methodExists = (method: Method): Precondition => ({
  holds: sql`${method.source} is not null`,
  message: "This is not one of the user's payment methods.",
})

export const methodCovers = (method: Method, amount: Sql): Precondition => ({
  holds: sql`${method.source} <> 'gift_card' or ${method.balance} >= ${amount}`,
  message: sql`format('The gift card holds %s, and %s is needed.', ${method.balance}, ${amount})`,
})

export const appendPayment = (orderId: Text, type: Sql | string, amount: Sql, methodId: Text) => sql`
  insert into payments (order_id, position, transaction_type, amount, payment_method_id)
  values (${orderId}, (select count(*) + 1 from payments where order_id = ${orderId}), ${type}, ${amount}, ${methodId})`

/** Changes nothing unless the method is a gift card. */
export const addToGiftCard = (userId: Text, methodId: Text, amount: Sql) => sql`
  update payment_methods set balance = balance + ${amount}
  where user_id = ${userId} and payment_method_id = ${methodId} and source = 'gift_card'`
