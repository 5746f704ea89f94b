import { createHash } from 'node:crypto'

/** Derived from the record, so that processes which never talk agree on a span's id, and none need be stored. */
export function spanId(recordId: string, part: string | number): string {
  return createHash('sha256').update(`${recordId} ${part}`).digest('hex').slice(0, 16)
}
