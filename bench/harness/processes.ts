import { execFile, fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, open, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { waitFor } from './wait-for.ts'

export interface Program {
  script: string
  args: string[]
  env?: Record<string, string>
}

export interface Service extends AsyncDisposable {
  /** Where it listens, if it does. */
  url: string | undefined
  assertRunning(): void
  /** Peak resident memory so far. Only Linux reports it. */
  peakMegabytes(): Promise<number | undefined>
  residentMegabytes(): Promise<number | undefined>
}

/** Runs a program to its end, and returns what it printed. */
export async function runProgram({ script, args, env }: Program): Promise<string> {
  const { stdout } = await promisify(execFile)(process.execPath, [script, ...args], {
    env: { ...process.env, ...env },
    maxBuffer: 64e6,
  })
  return stdout
}

/** Resolves once the program logs `{"msg": readyMessage}`. Disposal closes its IPC channel, which asks it to stop. */
export async function startService({ script, args, env }: Program, readyMessage: string): Promise<Service> {
  // A pipe would make this process, which generates the load, spend time on the log.
  const folder = await mkdtemp(join(tmpdir(), 'acta-bench-'))
  const logPath = join(folder, 'stdout')
  await using log = await open(logPath, 'w')
  const child = fork(script, args, { env: { ...process.env, ...env }, stdio: ['ignore', log.fd, 'inherit', 'ipc'] })
  const exited = once(child, 'exit')
  const failure = (): Error => new Error(`${script} ended with ${child.signalCode ?? child.exitCode}.`)

  async function megabytes(field: RegExp): Promise<number | undefined> {
    if (process.platform !== 'linux') return undefined
    return (Number(field.exec(await readFile(`/proc/${child.pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6
  }

  const service: Service = {
    url: undefined,
    assertRunning() {
      if (child.exitCode !== null || child.signalCode !== null) throw failure()
    },
    peakMegabytes: () => megabytes(/VmHWM:\s*(\d+) kB/),
    residentMegabytes: () => megabytes(/VmRSS:\s*(\d+) kB/),
    async [Symbol.asyncDispose]() {
      if (child.connected) child.disconnect()
      const overdue = setTimeout(() => child.kill('SIGKILL'), 30_000)
      await exited
      clearTimeout(overdue)
      const output = await readFile(logPath, 'utf8')
      await rm(folder, { recursive: true })
      if (child.exitCode !== 0) throw new Error(`${failure().message}\n${output.slice(-2000)}`)
    },
  }

  try {
    const line = await waitFor(`"${readyMessage}"`, { everyMs: 50, timeoutMs: 60_000 }, async () => {
      service.assertRunning()
      const wholeLines = (await readFile(logPath, 'utf8')).split('\n').slice(0, -1)
      return wholeLines.find((text) => text.includes(`"msg":"${readyMessage}"`))
    })
    service.url = (JSON.parse(line) as { url?: string }).url
    return service
  } catch (error) {
    await service[Symbol.asyncDispose]()
    throw error
  }
}
