/** W3C Trace Context says to ignore a header that is not valid. */
export function parseTraceparent(header: string | undefined): { traceId: string; spanId: string } | undefined {
  if (!header) return undefined
  const [, traceId, spanId] =
    /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-[\da-f]{2}(?:-|$)/.exec(header) ?? []
  return traceId && spanId ? { traceId, spanId } : undefined
}
