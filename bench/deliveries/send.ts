import { randomBytes } from 'node:crypto'
import { Sender } from '../../src/outbox/sender.ts'

/** Signs and posts with Acta's own code, so that only the queues differ. */
export function senderTo(url: string): (id: string, attempt: number, body: unknown) => Promise<void> {
  const secrets = [`whsec_${randomBytes(32).toString('base64')}`]
  const send = new Sender().to({ name: 'receiver', url, headers: {}, secrets, timeout_ms: 15_000, now: '' })
  return async (id, attempt, body) => {
    const { answer } = await send(['bench', id, attempt, 0, id, id, JSON.stringify(body)])
    if (answer.error) throw new Error(answer.error.message)
  }
}
