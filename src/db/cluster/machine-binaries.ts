import { execFile } from 'node:child_process'
import { existsSync, realpathSync } from 'node:fs'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import type { Account } from './account.ts'

const run = promisify(execFile)

export interface Binaries {
  binDir: string
  major: number
}

/** Most packages keep the server's programs off the PATH. */
const usualPlaces: string[] = [
  '/usr/lib/postgresql/*',
  '/usr/pgsql-*',
  '/usr/libexec/postgresql*',
  '/usr/local/pgsql',
  '/opt/homebrew/opt/postgresql*',
  '/usr/local/opt/postgresql*',
  '/Applications/Postgres.app/Contents/Versions/*',
]

/** The installed servers that `account` can run, newest first. */
export async function machineBinaries(account: Account | undefined): Promise<Binaries[]> {
  const patterns = usualPlaces.map((place) => `${place}/bin/initdb`).join(' ')
  const { stdout } = await run('sh', ['-c', `command -v initdb; printf '%s\\n' ${patterns}`])
  const found: Binaries[] = []
  for (const initdb of stdout.split('\n').filter(existsSync)) {
    // A folder on the PATH may hold links to only some of the programs.
    const binDir = dirname(realpathSync(initdb))
    const version = await run(`${binDir}/postgres`, ['--version'], { ...account, cwd: '/' }).catch(() => undefined)
    const major = version?.stdout.match(/\(PostgreSQL\) (\d+)/)?.[1]
    if (major) found.push({ binDir, major: Number(major) })
  }
  return found.sort((a, b) => b.major - a.major)
}

/** The one command that installs a server here. */
export function installLine(major: number | undefined): string {
  if (process.platform === 'darwin') return `brew install postgresql@${major ?? 18}`
  if (existsSync('/etc/alpine-release')) return `sudo apk add postgresql${major ?? ''}`
  if (existsSync('/etc/arch-release')) return 'sudo pacman -S postgresql'
  if (existsSync('/etc/redhat-release')) return `sudo dnf install postgresql${major ?? ''}-server`
  return `sudo apt-get install postgresql${major ? `-${major}` : ''}`
}
