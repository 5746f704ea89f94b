import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import type { HttpAnswer } from '../identity/operation.ts'

export const ifMatch: z.ZodOptional<z.ZodString> = z
  .string()
  .regex(/^(\d{1,15}|"\d{1,15}")$/)
  .describe('The version that was read, bare or quoted as in ETag.')
  .optional()

export const versionIn = (tag: string): number => Number(tag.replaceAll('"', ''))

export function withEtag(body: { version: number }, status = 200): HttpAnswer {
  return { status, body, etag: `"${body.version}"` }
}

export function versionMismatch(current: number): ActaError {
  return new ActaError('version_mismatch', `It is at version ${current}, which If-Match does not name. Read it again.`)
}

export const asJsonb = (value: unknown): RawBuilder<unknown> => sql`${JSON.stringify(value)}::jsonb`

export const hashOf = (data: RawBuilder<unknown>): RawBuilder<unknown> =>
  sql`sha256(convert_to((${data})::text, 'UTF8'))`

/** The assignments that give a row of `acta.agent_states` its next version. */
export function nextVersion(data: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`version = agent_states.version + 1, state_data = ${data}, state_hash = ${hashOf(data)}, updated_at = now()`
}
