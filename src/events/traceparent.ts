/** W3C Trace Context says to ignore a header that is not valid. */
export function traceIdOf(traceparent: string): string | undefined {
  return /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:-|$)/.exec(traceparent)?.[1]
}
