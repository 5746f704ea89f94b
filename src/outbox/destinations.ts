import { randomBytes } from 'node:crypto'
import { sql } from 'kysely'
import { checkDestinationName } from '../base/destination-name.ts'
import { UserError } from '../base/user-error.ts'
import type { Database } from '../db/database.ts'

export interface DestinationSettings {
  url?: string
  /** Each as `Name: value`. */
  headers?: string[]
  timeout_ms?: number
  max_attempts?: number
  backoff_ms?: number
  concurrency?: number
}

const reservedHeader =
  /^(webhook-.*|acta-.*|content-(type|length)|idempotency-key|traceparent|host|connection|keep-alive|transfer-encoding|upgrade|expect)$/

/** Values are never echoed, since they can hold a password. */
function checkUrl(given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined
  if (!url || !/^https?:$/.test(url.protocol)) throw new UserError('The URL must look like https://host/path.')
  if (url.username || url.password) throw new UserError('Give credentials in an Authorization header, not in the URL.')
  return url.href
}

function parseHeader(line: string): [string, string] {
  const [, name, value] = /^([\w-]+):([\t -~]*)$/.exec(line) ?? []
  if (!name || !value) throw new UserError('A header must look like "Name: value", in printable ASCII.')
  if (reservedHeader.test(name.toLowerCase())) throw new UserError(`The header ${name} is Acta's to set.`)
  return [name.toLowerCase(), value.trim()]
}

function parseHeaders(lines: string[]): Record<string, string> {
  const headers = new Map<string, string>()
  for (const [name, value] of lines.map(parseHeader)) {
    if (headers.has(name)) throw new UserError(`The header ${name} is given twice.`)
    headers.set(name, value)
  }
  return Object.fromEntries(headers)
}

function toColumns({ url, headers, ...limits }: DestinationSettings) {
  return {
    ...limits,
    url: url === undefined ? undefined : checkUrl(url),
    headers: headers && parseHeaders(headers),
  }
}

const newSecret = (): string => `whsec_${randomBytes(32).toString('base64')}`

function requireFound(name: string, rows: bigint): void {
  if (rows === 0n) throw new UserError(`There is no destination ${JSON.stringify(name)}.`)
}

/** Returns the secret that signs its messages. */
export async function createDestination(
  { kysely }: Database,
  name: string,
  settings: DestinationSettings & { url: string },
): Promise<string> {
  checkDestinationName(name)
  const created = await kysely
    .insertInto('acta.destinations')
    .values({ ...toColumns(settings), url: checkUrl(settings.url), name, secret: newSecret() })
    .onConflict((conflict) => conflict.doNothing())
    .returning('secret')
    .executeTakeFirst()
  if (!created) throw new UserError(`Destination ${name} exists. Change it with \`acta destinations update\`.`)
  return created.secret
}

export async function updateDestination(
  { kysely }: Database,
  name: string,
  settings: DestinationSettings,
): Promise<void> {
  if (Object.values(settings).every((value) => value === undefined)) throw new UserError('Give a setting to change.')
  const update = kysely.updateTable('acta.destinations').set(toColumns(settings)).where('name', '=', name)
  requireFound(name, (await update.executeTakeFirstOrThrow()).numUpdatedRows)
}

/** Returns the new secret. The old one signs beside it for `overlapHours`. */
export async function rotateSecret({ kysely }: Database, name: string, overlapHours: number): Promise<string> {
  const secret = newSecret()
  const update = kysely
    .updateTable('acta.destinations')
    .set({ secret, old_secret: sql`secret`, old_secret_expires_at: sql`now() + ${overlapHours} * interval '1 hour'` })
    .where('name', '=', name)
  requireFound(name, (await update.executeTakeFirstOrThrow()).numUpdatedRows)
  return secret
}

export async function removeDestination({ kysely }: Database, name: string): Promise<void> {
  const removal = kysely.deleteFrom('acta.destinations').where('name', '=', name)
  requireFound(name, (await removal.executeTakeFirstOrThrow()).numDeletedRows)
}

/** Without secrets or headers. */
export function listDestinations({ kysely }: Database): Promise<object[]> {
  return kysely
    .selectFrom('acta.destinations')
    .select(['name', 'url', 'timeout_ms', 'max_attempts', 'backoff_ms', 'concurrency'])
    .select(sql<number>`(select count(*)::integer from acta.outbox_queue where destination = name)`.as('pending'))
    .orderBy('name')
    .execute()
}
