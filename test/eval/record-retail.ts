// Writes the scripted replies and the baseline of examples/retail/evals. Run it with `npm run record-eval`.
import { startModels } from '../support/models.ts'
import { runActa } from '../support/processes.ts'

const models = await startModels(({ task, step, results }) => {
  const order_id = /#\d+/.exec(task)?.[0]
  if (step === 0) return { calls: [{ name: 'get_order_details', arguments: { order_id } }] }
  if (step > 1) return `Order ${order_id} is cancelled and refunded.`
  if (!results[0].text.includes('"pending"')) return `Order ${order_id} was delivered, so it can only be returned.`
  return { calls: [{ name: 'cancel_pending_order', arguments: { order_id, reason: 'ordered by mistake' } }] }
})
const args = ['eval', 'examples/retail/evals/support.yaml', '--record', '--update']
const { code, lines } = await runActa(args, { ...process.env, ...models.env })
await models.close()
console.log(lines.join('\n'))
process.exitCode = code
