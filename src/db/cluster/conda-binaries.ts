import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { rm, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { lock } from 'proper-lockfile'
import { isRoot } from './account.ts'

const run = promisify(execFile)

export const newestMajor = 18

/** Root's home is closed to the account that runs the server, so root's copy lies where that account can read it. */
const cacheDir = (): string => (isRoot() ? '/var/cache/acta' : join(homedir(), '.cache', 'acta'))
const prefixOf = (major: number): string => join(cacheDir(), `postgresql-${major}`)
/** Written last, so that an interrupted install is not taken for a whole one. */
const markerOf = (major: number): string => join(prefixOf(major), '.complete')

export function cachedCondaBinaries(major: number): string | undefined {
  return existsSync(markerOf(major)) ? join(prefixOf(major), 'bin') : undefined
}

export function hasMicromamba(): Promise<boolean> {
  return run('micromamba', ['--version']).then(
    () => true,
    () => false,
  )
}

/** Installs conda-forge's PostgreSQL once for all of this user's projects, and returns the folder of its programs. */
export async function installCondaBinaries(major: number, signal?: AbortSignal): Promise<string> {
  const prefix = prefixOf(major)
  await runWithOpenUmask(['mkdir', '-p', cacheDir()], signal)
  const release = await lock(prefix, {
    realpath: false,
    retries: { retries: 600, factor: 1, minTimeout: 1000 },
    onCompromised: () => {},
  })
  try {
    if (!cachedCondaBinaries(major)) {
      // conda-forge builds pgvector for its newest PostgreSQL only.
      const packages = [`postgresql=${major}`, ...(major === newestMajor ? ['pgvector'] : [])]
      const places = ['--root-prefix', join(cacheDir(), 'mamba'), '--prefix', prefix]
      const channel = ['--override-channels', '--channel', 'conda-forge']
      await rm(prefix, { recursive: true, force: true })
      await runWithOpenUmask(['micromamba', 'create', '--yes', '--quiet', ...places, ...channel, ...packages], signal)
      await writeFile(markerOf(major), '')
    }
    return join(prefix, 'bin')
  } finally {
    await release()
  }
}

/** Whatever the caller's umask, the server's account must be able to run what is installed. */
function runWithOpenUmask(command: string[], signal?: AbortSignal): Promise<unknown> {
  return run('sh', ['-c', 'umask 022 && exec "$@"', 'sh', ...command], { signal })
}
