/** The wait that a Retry-After header asks for, in seconds or as a date. 0 if it asks for none. */
export function retryAfterMs(header: string | null | undefined, longestMs = Number.POSITIVE_INFINITY): number {
  const waitMs = /^\d+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - Date.now()
  return waitMs > 0 ? Math.min(waitMs, longestMs) : 0
}
