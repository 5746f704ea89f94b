// Posts with no queue and no database. Arguments: receiver, count.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { senderTo } from './send.ts'

const [url, count] = process.argv.slice(2) as [string, string]
const send = senderTo(url)
let left = Number(count)

async function postUntilDone(): Promise<void> {
  while (left-- > 0) await send(randomUUID(), 1, { type: 'charge.made', user_id: left, amount: 1 })
}

console.log(JSON.stringify({ msg: 'peer ready' }))
await Promise.all([once(process, 'disconnect'), ...Array.from({ length: 64 }, postUntilDone)])
process.exit(0)
