import { setTimeout as sleep } from 'node:timers/promises'

/** Throws once `signal` is aborted. */
export async function until(holds, signal, everyMs = 10) {
  while (!(await holds())) await sleep(everyMs, undefined, { signal })
}
