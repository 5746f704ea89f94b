import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { packageRoot } from '../../src/base/package-root.ts'

/** Starts the real `acta` command, through the command in `launcher` if there is one. */
export function spawnActa(args, env, nodeArgs = [], launcher = []) {
  const [program, ...rest] = [...launcher, process.execPath, ...nodeArgs, join(packageRoot, 'bin/acta.js'), ...args]
  const child = spawn(program, rest, { env: { PATH: process.env.PATH, ...env } })
  const lines = []
  const output = { stdout: createInterface(child.stdout), stderr: createInterface(child.stderr) }
  for (const stream of Object.values(output)) stream.on('line', (line) => lines.push(line))
  const exited = once(child, 'close').then(([code]) => code)
  return {
    pid: child.pid,
    lines,
    exited,
    stdin: child.stdin,
    stdout: output.stdout,
    signal: (signal) => child.kill(signal),
    stop(signal = 'SIGTERM') {
      child.kill(signal)
      return exited
    },
  }
}

export async function runActa(args, env) {
  const { exited, lines } = spawnActa(args, env)
  return { code: await exited, lines }
}

/** Resolves when `acta api` or `acta worker` says that it is ready. */
export function startService(command, env, nodeArgs = [], launcher = []) {
  // On a busy machine, a test's backlog could count as overload.
  const service = spawnActa([command], { PORT: '0', ACTA_QUEUE_SECONDS: '0', ...env }, nodeArgs, launcher)
  return new Promise((resolve, reject) => {
    service.stdout.on('line', (line) => {
      if (line.includes(`"${command} ready"`)) resolve({ ...service, url: JSON.parse(line).url })
    })
    service.exited.then(() => reject(new Error(`acta ${command} ended:\n${service.lines.join('\n')}`)))
  })
}
