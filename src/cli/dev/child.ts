import { fork } from 'node:child_process'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { packageRoot } from '../../base/package-root.ts'
import { type LogEntry, parseLogLine, showLogEntry } from './child-log.ts'

export interface Child {
  /** Its "ready" log entry. Stays pending if it ends first. */
  ready: Promise<LogEntry>
  /** How it ended. */
  exited: Promise<string>
  stop(): Promise<void>
}

export interface ChildOptions {
  env: NodeJS.ProcessEnv
  /** The lowest log level to show. */
  level: string
  /** How long it may take to stop before it is killed. */
  graceMs: number
}

/** Runs `acta api` or `acta worker`. Either stops by itself if this process dies, since its IPC channel then closes. */
export function startChild(name: 'api' | 'worker', { env, level, graceMs }: ChildOptions): Child {
  const child = fork(join(packageRoot, 'bin', 'acta.js'), [name], {
    // Readiness is logged at level info.
    env: { ...env, LOG_LEVEL: level === 'debug' ? level : 'info' },
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
    // Ctrl-C must reach this process alone, which stops the parts in order.
    detached: true,
  })
  const ready = new Promise<LogEntry>((resolve) => {
    createInterface(child.stdout as NodeJS.ReadableStream).on('line', (line) => {
      const entry = parseLogLine(line)
      if (entry.msg === `${name} ready`) resolve(entry)
      showLogEntry(name, entry, level)
    })
  })
  const exited = new Promise<string>((resolve) => {
    child.once('error', (error) => resolve(error.message))
    child.once('close', (code, signal) => resolve(signal ?? `exit code ${code}`))
  })
  async function stop(): Promise<void> {
    const deadline = setTimeout(() => child.kill('SIGKILL'), graceMs)
    child.kill('SIGTERM')
    await exited
    clearTimeout(deadline)
  }
  return { ready, exited, stop }
}
