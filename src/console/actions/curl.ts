const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`

/** For a POSIX shell. The key comes from the environment, so the command can be shared. */
export function curlFor(origin: string, action: string, body: string, idempotencyKey: string): string {
  return [
    `curl ${quote(`${origin}/actions/${encodeURIComponent(action)}/execute?wait=30`)}`,
    '-H "Authorization: Bearer $ACTA_KEY"',
    `-H 'Content-Type: application/json'`,
    `-H ${quote(`Idempotency-Key: ${idempotencyKey}`)}`,
    `--data-raw ${quote(body)}`,
  ].join(' \\\n  ')
}
