import { setTimeout as sleep } from 'node:timers/promises'

const interruption = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interruption.abort(new Error('Interrupted.')))

/** Long waits watch this, so that Ctrl-C unwinds the run and removes its databases. */
export const interrupted: AbortSignal = interruption.signal

/** Polls until `check` gives something truthy. */
export async function waitFor<Result>(
  what: string,
  { everyMs, timeoutMs }: { everyMs: number; timeoutMs: number },
  check: () => Promise<Result | undefined | false>,
): Promise<Result> {
  const deadline = performance.now() + timeoutMs
  while (performance.now() < deadline) {
    interrupted.throwIfAborted()
    const result = await check()
    if (result) return result
    await sleep(everyMs)
  }
  throw new Error(`Gave up waiting for ${what} after ${timeoutMs / 1000} s.`)
}
