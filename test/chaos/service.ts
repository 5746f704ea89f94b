import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { startService } from '../support/processes.ts'

/** Standard input closes however the run ends, even by SIGKILL. */
const endWithParent = [
  '--import',
  'data:text/javascript,process.stdin.on("end",()=>process.kill(process.pid,9)).resume()',
]

/** An API or a worker, which reaches the database through a proxy of its own, unless `env` says how. */
export class Service {
  /** An API's address, while it runs. */
  url
  /** The last words of each process that ended without being killed. */
  deaths = []
  #process

  constructor({ name, command, proxy, env = { DATABASE_URL: proxy.url }, launcher, dir, signal }) {
    Object.assign(this, { name, command, proxy, env, launcher, dir, signal })
  }

  get pid() {
    return JSON.parse(this.#process.lines.find((line) => line.includes(' ready"'))).pid
  }

  /** Tries again as a supervisor would, since a process does not start while the database is down. */
  async start() {
    while (!this.#process) {
      this.signal.throwIfAborted()
      this.#process = await startService(this.command, this.env, endWithParent, this.launcher).catch((error) =>
        sleep(500, void this.#keepLog([error.message])),
      )
    }
    const started = this.#process
    this.url = started.url
    started.exited.then(() => {
      this.#keepLog(started.lines)
      if (this.#process !== started) return
      this.url = undefined
      this.deaths.push(`${this.name} ended by itself: ${started.lines.slice(-10).join('\n')}`)
    })
  }

  /** Frozen until `wait` settles. A shell does it, so that the process thaws even if this one is killed. */
  async freezeDuring(wait) {
    const script = 'kill -STOP "$0"; read _; kill -CONT "$0"'
    const shell = spawn('/bin/sh', ['-c', script, this.pid], { stdio: ['pipe', 'ignore', 'ignore'], detached: true })
    await Promise.all([once(shell, 'exit'), wait.finally(() => shell.stdin.end())])
  }

  async kill() {
    const running = this.#process
    this.#process = undefined
    this.url = undefined
    await running?.stop('SIGKILL')
  }

  #keepLog(lines) {
    appendFileSync(join(this.dir, `${this.name}.log`), `${lines.join('\n')}\n`)
  }
}
