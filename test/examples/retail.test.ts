import { readFileSync } from 'node:fs'
import { beforeAll, beforeEach, expect, test } from 'vitest'
import { useProject } from '../actions/deploy-support.ts'

const project = useProject(readFileSync('examples/retail/schema.sql', 'utf8'))
const getOrder = async (order_id) => (await project.call('get_order_details', { order_id })).output
const getUser = async () => (await project.call('get_user_details', { user_id: 'customer-1' })).output
const giftBalance = async () => (await getUser()).payment_methods.gift_card_1.balance
const history = (order) =>
  order.payment_history.map((entry) => `${entry.transaction_type} ${entry.amount} ${entry.payment_method_id}`)
const swap = (order_id, item_ids, new_item_ids, payment_method_id = 'gift_card_1') => ({
  order_id,
  item_ids,
  new_item_ids,
  payment_method_id,
})

let seed = {}
beforeAll(async () => {
  await project.deploy('examples/retail')
  seed = { users: [await getUser()], orders: [await getOrder('#1'), await getOrder('#2')] }
})
beforeEach(() => project.call('import_records', seed))

test('changing the payment and then cancelling refunds every entry', async () => {
  await project.call('modify_pending_order_payment', { order_id: '#1', payment_method_id: 'gift_card_1' })
  expect(await giftBalance()).toBe(6.7)
  const { output } = await project.call('cancel_pending_order', { order_id: '#1', reason: 'no longer needed' })
  expect(output).toMatchObject({ status: 'cancelled', cancel_reason: 'no longer needed' })
  expect(history(output)).toEqual([
    'payment 18.3 credit_card_1',
    'payment 18.3 gift_card_1',
    'refund 18.3 credit_card_1',
    'refund 18.3 credit_card_1',
    'refund 18.3 gift_card_1',
    'refund 18.3 credit_card_1',
  ])
  expect(await giftBalance()).toBe(25)
})

test('items are swapped pair by pair', async () => {
  const input = swap('#1', ['mug-small', 'mug-medium'], ['mug-medium', 'mug-large'])
  const { output } = await project.call('modify_pending_order_items', input)
  expect(output.items).toMatchObject([
    { item_id: 'mug-large', price: 14.3, options: { size: 'large' } },
    { item_id: 'mug-medium', price: 10.2 },
  ])
  expect(history(output).at(-1)).toBe('payment 6.2 gift_card_1')
  expect(await giftBalance()).toBe(18.8)
})

test('an empty swap refunds nothing', async () => {
  const { output } = await project.call('modify_pending_order_items', swap('#1', [], []))
  expect(output).toMatchObject({ status: 'pending (item modified)', items: seed.orders[0].items })
  expect(history(output).at(-1)).toBe('refund 0 gift_card_1')
})

test('an exchange counts repeats, moves no money, and survives an import', async () => {
  const input = swap('#2', ['mug-small', 'mug-small'], ['mug-medium', 'mug-large'])
  const { output } = await project.call('exchange_delivered_order_items', input)
  expect(output).toMatchObject({ exchange_new_items: ['mug-large', 'mug-medium'], exchange_price_difference: 8.3 })
  expect(await giftBalance()).toBe(25)
  await project.call('import_records', seed)
  expect(await getOrder('#2')).toEqual(seed.orders[1])
  await project.call('import_records', { orders: [output] })
  expect(await getOrder('#2')).toEqual(output)
})

test('returned items are sorted by their bytes', async () => {
  const [, delivered] = seed.orders
  const item_ids = ['b', 'B', '10', 'a', '9']
  await project.call('import_records', {
    orders: [{ ...delivered, items: item_ids.map((item_id) => ({ ...delivered.items[0], item_id })) }],
  })
  const input = { order_id: '#2', item_ids, payment_method_id: 'credit_card_1' }
  expect((await project.call('return_delivered_order_items', input)).output.return_items).toEqual([
    '10',
    '9',
    'B',
    'a',
    'b',
  ])
})

test('addresses change one record each', async () => {
  const address = { ...seed.users[0].address, city: 'Elsewhere' }
  await project.call('modify_user_address', { user_id: 'customer-1', ...address })
  expect((await getUser()).address).toEqual(address)
  expect(await getOrder('#1')).toEqual(seed.orders[0])
  await project.call('modify_pending_order_address', { order_id: '#1', ...address })
  expect((await getOrder('#1')).address).toEqual(address)
})

test.each([
  ['order_exists', 'cancel_pending_order', { order_id: '#9', reason: 'no longer needed' }],
  ['order_pending', 'cancel_pending_order', { order_id: '#2', reason: 'no longer needed' }],
  ['other_method', 'modify_pending_order_payment', { order_id: '#1', payment_method_id: 'credit_card_1' }],
  ['method_exists', 'modify_pending_order_payment', { order_id: '#1', payment_method_id: 'paypal_9' }],
  ['equal_lengths', 'modify_pending_order_items', swap('#1', ['mug-small'], [])],
  ['holds_items', 'modify_pending_order_items', swap('#1', ['mug-small', 'mug-small'], ['mug-large', 'mug-large'])],
  ['variants_available', 'exchange_delivered_order_items', swap('#2', ['mug-small'], ['mug-giant'])],
  ['order_delivered', 'exchange_delivered_order_items', swap('#1', [], [])],
])('%s refuses %s', async (precondition, name, input) => {
  expect((await project.call(name, input)).refused).toBe(precondition)
})
