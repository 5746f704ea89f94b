import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

/** A zombie has ended, though nothing may ever reap it in a container. */
export function isRunning(pid) {
  if (!existsSync('/proc/self')) return /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', `${pid}`]).stdout)
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}
