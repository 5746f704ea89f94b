import { createCipheriv, createHmac, randomBytes } from 'node:crypto'
import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import { hashKey } from './keys.ts'

const lifeMinutes = 15

/** Seals and unseals. A token seals one key only, so the counter may start at zero. */
function flip(bytes: Buffer, token: string): Buffer {
  const secret = createHmac('sha256', token).update('seal').digest()
  return createCipheriv('aes-256-ctr', secret, Buffer.alloc(16)).update(bytes)
}

/** A token that can be traded for `key`, once. */
export async function createSignInToken(database: Database, key: string): Promise<string> {
  const token = randomBytes(24).toString('base64url')
  await database.asEngine(sql`
    with expired as (delete from acta.sign_in_links where expires_at < now())
    insert into acta.sign_in_links
    values (${hashKey(token)}, ${flip(Buffer.from(key), token)}, now() + ${lifeMinutes} * interval '1 minute')`)
  return token
}

export async function redeemSignInToken(database: Database, token: string): Promise<string> {
  const [link] = await database.asEngine(sql<{ sealed_key: Buffer }>`
    delete from acta.sign_in_links where token_hash = ${hashKey(token)} and expires_at > now() returning sealed_key`)
  if (link) return flip(link.sealed_key, token).toString()
  throw new ActaError('unauthorized', `A link signs in once, within ${lifeMinutes} minutes. Paste the key instead.`)
}
