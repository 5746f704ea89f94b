// Sets up the support agent, and gives it one request. Usage: node support.js [REQUEST] [CUSTOMER]
import { readFileSync } from 'node:fs'
import { model, runTask, send } from '../admin.js'

const [request = 'Please cancel order #1. I ordered it by mistake.', customer = 'customer-1'] = process.argv.slice(2)

await send('PUT', '/agents/support', {
  role: 'Customer support',
  model,
  system_prompt: readFileSync(new URL('support-policy.md', import.meta.url), 'utf8'),
  // Not import_records, which replaces whole orders.
  actions: [
    'get_user_details',
    'get_order_details',
    'cancel_pending_order',
    'modify_pending_order_address',
    'modify_pending_order_items',
    'modify_pending_order_payment',
    'modify_user_address',
    'return_delivered_order_items',
    'exchange_delivered_order_items',
  ],
  max_steps: 12,
})

await runTask({ assignee_id: 'support', goal: `The customer ${customer} writes:\n\n${request}` })
