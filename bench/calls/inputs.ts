import { chargeAt, OPENING_BALANCE } from '../workloads.ts'
import { ACTIONS, type Installation, installation } from './installations.ts'

export interface Call {
  action: string
  input: Record<string, unknown>
  /** The SQL function that does the same, and takes the input's values in order. By default the action's name. */
  floor?: string
  /** In place of the usual key. */
  key?: string
  refused?: boolean
  /** It adds nothing to what `effectsSql` counts. */
  uncounted?: boolean
}

export interface Input {
  title: string
  installed: Installation
  callAt(index: number): Call
  /** By default 64. */
  connections?: number
  /** The calls must run in order, so the floor sends one at a time. */
  ordered?: boolean
  /** Goes through every way in, and not REST alone. */
  everyWay?: boolean
  /** By default, the ledger's rows. */
  effectsSql?: string
}

const bank = installation('.', ['../sql/peers.sql', 'bank.sql'])
const crowded = installation('../mcp', ['../sql/peers.sql'])
const shared = installation('..', ['../sql/peers.sql'], { tenants: 1000 })
const shop = installation('../../examples/retail', ['../../examples/retail/schema.sql', 'shop.sql'], {
  reset: 'drop table users',
})

const charge = (index: number): Call => ({ action: 'charge', input: { ...chargeAt('http64', index) } })

const lines = Array.from({ length: 1000 }, (_, n) => ({
  sku: `SKU-${100_000 + n * 37}`,
  text: `Line ${n}: ${Math.sin(n + 1).toString(36)} boxed and sent ${Math.cos(n + 1).toString(36)}`.padEnd(57, '.'),
  cents: 1000 + n * 7,
}))

const address = { address1: '2 High Street', address2: '', city: 'Dayton', state: 'OH', country: 'USA', zip: '45402' }

/** Of ten calls, one cancels, five change an address and four look up. The last 5,000 orders stay pending. */
function shopCall(index: number): Call {
  if (index % 10 === 0) {
    return { action: 'cancel_pending_order', input: { order_id: `order-${index / 10}`, reason: 'no longer needed' } }
  }
  const order_id = `order-${45_000 + ((index * 613) % 4999)}`
  return index % 2 === 1
    ? { action: 'modify_pending_order_address', input: { order_id, ...address }, uncounted: true }
    : { action: 'get_order_details', input: { order_id }, uncounted: true }
}

function mixedCall(index: number): Call {
  const call = charge(index)
  if (index % 3 === 0) return { ...call, input: { ...call.input, amount: OPENING_BALANCE + 1 }, refused: true }
  return index % 99 === 1 ? { ...call, action: 'charge_slowly' } : call
}

export const inputs: Record<string, Input> = {
  small: { title: 'A small charge', installed: bank, callAt: charge, everyWay: true },
  large: {
    title: '100 KB of input',
    installed: bank,
    callAt: (index) => ({ action: 'file_invoice', input: { user_id: index, lines } }),
    everyWay: true,
  },
  retail: {
    title: 'The retail actions',
    installed: shop,
    callAt: shopCall,
    effectsSql: `select count(*) from payments where transaction_type = 'refund'`,
  },
  state: {
    title: 'A 1 MB state',
    installed: bank,
    callAt: (index) => ({ action: 'charge_with_state', input: { user_id: (index % 8) + 1, amount: 1 } }),
    connections: 8,
  },
  actions: {
    title: `${ACTIONS} actions`,
    installed: crowded,
    callAt: (index) => ({ ...charge(index), action: `charge_${(index % (ACTIONS - 1)) + 1}`, floor: 'charge' }),
  },
  tenants: {
    title: '1,000 tenants',
    installed: shared,
    callAt: (index) => ({ ...charge(index), key: shared.keys[index % shared.keys.length] }),
  },
  mix: { title: 'A third refused, 1% take 100 ms', installed: bank, callAt: mixedCall },
  order: {
    title: 'One order key',
    installed: bank,
    callAt: () => ({ action: 'charge_in_order', input: { user_id: 1, amount: 1 }, floor: 'charge' }),
    ordered: true,
  },
}
