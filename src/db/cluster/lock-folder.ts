import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { lock } from 'proper-lockfile'
import { UserError } from '../../base/user-error.ts'

/**
 * Creates `dir`, closed to other users, and takes it for this process. Returns the release. A holder renews its lock
 * each second, so that of a killed run lapses within the time that this waits.
 */
export async function lockFolder(dir: string): Promise<() => Promise<void>> {
  try {
    await mkdir(dir, { recursive: true, mode: 0o700 })
    const release = await lock(dir, {
      lockfilePath: join(dir, 'lock'),
      stale: 3000,
      update: 1000,
      retries: { retries: 20, factor: 1, minTimeout: 250 },
      // The default throws from a timer. Whoever takes the lock over stops the server, and its owner sees that.
      onCompromised: () => {},
    })
    return () => release().catch(() => {})
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code === 'ELOCKED') throw new UserError(`Another Acta process is using the database in ${dir}. Stop it first.`)
    throw new UserError(`Cannot keep a database in ${dir}, which must be writable by this user: ${message}`)
  }
}
