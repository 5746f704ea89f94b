import { type ChildProcess, spawn } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { join } from 'node:path'
import type { Account } from './account.ts'

/** The folder that the server's account owns, and how to run the server's programs on it. */
export interface ServerHome {
  path: string
  binDir: string
  logFile: string
  account: Account | undefined
  env?: Record<string, string>
}

/**
 * Starts one of PostgreSQL's programs, with its output in the log file. `args` is given the path by which that program
 * reaches the home. Another account may be unable to enter the folders above it (a checkout in /root), so it inherits
 * an open descriptor and goes through that: no permission has to be loosened.
 */
export function spawnInHome(home: ServerHome, program: string, args: (homePath: string) => string[]): ChildProcess {
  const log = openSync(home.logFile, 'w', 0o600)
  const folder = openSync(home.path, 'r')
  const homePath = home.account && process.platform === 'linux' ? '/proc/self/fd/3' : home.path
  try {
    return spawn(join(home.binDir, program), args(homePath), {
      ...home.account,
      cwd: '/',
      // The caller's PGPORT, PGDATA and secrets stay out. On macOS the server needs a valid locale to start.
      env: { LC_ALL: 'C', PATH: '/usr/bin:/bin', ...home.env },
      stdio: ['ignore', log, log, folder],
      // Ctrl-C must reach the owner alone, which stops the server after its clients.
      detached: true,
    })
  } finally {
    closeSync(log)
    closeSync(folder)
  }
}
