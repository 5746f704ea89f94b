import pg from 'pg'

/** The database could not be reached, or went away. If `sent`, the transaction may have committed. */
export class ConnectionFault extends Error {
  override readonly name: string = 'ConnectionFault'
  readonly sent: boolean

  constructor(cause: unknown, sent: boolean) {
    super(describeCause(cause), { cause })
    this.sent = sent
  }
}

function describeCause(cause: unknown): string {
  if (cause instanceof AggregateError) return describeCause(cause.errors[0])
  return cause instanceof Error ? cause.message : String(cause)
}

export function sqlState(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined
}

/** 25006 means that a failover left this connection on a standby. */
export function endsConnection(error: unknown): boolean {
  const state = sqlState(error)
  return state === undefined || /^(08|57P|25P03|25006)/.test(state)
}

/** A serialization failure or a deadlock: nothing committed, and the same transaction may succeed next time. */
export function isConflict(error: unknown): boolean {
  const state = sqlState(error)
  return state === '40001' || state === '40P01'
}

/** Whether the database, and not the request, is at fault: it is gone, full or too slow. */
export function isUnavailable(error: unknown): boolean {
  return error instanceof ConnectionFault || /^(40|53|55P03|57|58)/.test(sqlState(error) ?? '')
}
