import { lowestId } from '../../base/fields.ts'
/** Each id is a UUIDv7 of its record's creation, so a walk in the key's order meets the oldest first. */
export const sources = {
  message: { table: 'acta.outbox', id: 'message_id' },
  execution: { table: 'acta.execution_log', id: 'execution_id' },
  event: { table: 'acta.events', id: 'event_id' },
} as const

export type RecordKind = keyof typeof sources

const recordKinds = Object.keys(sources) as RecordKind[]

/** Looking for records to archive, after the id `after`. */
export interface Archiving {
  step: 'archive'
  kind: RecordKind
  after: string
}

/** `ids` are in a durable archive. Saved, so that a crash here archives none of them again. */
export interface Deleting {
  step: 'delete'
  kind: RecordKind
  archive_id: string
  ids: string[]
  next: Archiving | Trimming
}

export interface Trimming {
  step: 'trim'
  after: string
}

/** How far a pass over one tenant has come. */
export type Place = Archiving | Deleting | Trimming

/** Where a pass goes on once it is done with `kind`, or where it begins. */
export function placeAfter(kind?: RecordKind): Archiving | Trimming {
  const next = recordKinds[kind ? recordKinds.indexOf(kind) + 1 : 0]
  return next ? { step: 'archive', kind: next, after: lowestId } : { step: 'trim', after: '0' }
}
