import { setTimeout as sleep } from 'node:timers/promises'

/** Throws once `signal` is aborted. */
export async function until(holds, signal) {
  while (!(await holds())) await sleep(10, undefined, { signal })
}
