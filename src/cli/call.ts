import { randomUUID } from 'node:crypto'
import { Command, Option } from 'commander'
import { UserError } from '../base/user-error.ts'
import type { Execution } from '../executions/execution.ts'
import { CallFault, exitCodeOfRefusal, exitCodes, exitWith, report, secondsOf, wholeNumber } from './calls/exit.ts'
import { readInput, readInputStream } from './calls/input.ts'
import { ask, waitFor } from './calls/server.ts'
import { printRecord } from './print.ts'

interface Options {
  validate?: boolean
  preview?: boolean
  wait: number | true
  idempotencyKey?: string
  expectedVersion?: number
  file?: string
  run?: string
  json?: boolean
}

export function callCommand(): Command {
  const command = new Command('call')
    .argument('[action]')
    .argument('[input]', 'a JSON object, or - for standard input')
    .addOption(new Option('--validate', 'check the input and preconditions, changing nothing').conflicts('preview'))
    .option('--preview', 'run it on live data, and roll it back')
    .option('--wait [seconds]', 'how long to wait for the outcome; alone, until it is final', wholeNumber, 30)
    .option('--idempotency-key <key>', 'a repeat with the same key yields the first execution')
    .option('--expected-version <n>', "fail unless the action's state is at this version", wholeNumber)
    .addOption(
      new Option('--file <path>', 'JSON Lines: inputs, or {"action", "input"} where no action is named').conflicts([
        'validate',
        'preview',
        'idempotencyKey',
        'expectedVersion',
      ]),
    )
    .option('--run <name>', 'with --file: a run makes each call once, so a new name makes them again')
  return exitWith<Options>(command, async (options, action?: string, input?: string) => {
    const { file, run, json } = options
    if (file !== undefined) {
      if (input !== undefined) throw new UserError('Give either an input or --file.')
      const { callFile } = await import('./calls/file.ts')
      return callFile({ file, action, run, json, seconds: secondsOf(options.wait) })
    }
    if (!action) throw new UserError('Name an action, or give --file.')
    if (run !== undefined) throw new UserError('--run goes with --file. For one call, use --idempotency-key.')
    const body = readInput(input === '-' ? await readInputStream(process.stdin) : Buffer.from(input ?? '{}'))
    const path = `/actions/${encodeURIComponent(action)}`
    return options.validate || options.preview ? check(path, body, options) : execute(path, body, options)
  })
}

async function check(path: string, body: object, options: Options): Promise<number> {
  const query = { expected_version: options.expectedVersion }
  const result = await ask<{ valid: boolean; error?: object | null }>(
    `${path}/${options.preview ? 'preview' : 'validate'}`,
    { body, query },
  )
  printRecord(result, options.json)
  return result.valid && !result.error ? exitCodes.success : exitCodes.failed
}

async function execute(path: string, body: object, options: Options): Promise<number> {
  const key = options.idempotencyKey ?? randomUUID()
  if (!/^[!-~]([ -~]*[!-~])?$/.test(key))
    throw new UserError('--idempotency-key must be printable ASCII, and not empty.')
  const seconds = secondsOf(options.wait)
  const deadline = Date.now() + seconds * 1000
  const sayHowToRepeat = (): void =>
    console.error(`The call may have been accepted. To repeat it safely, add --idempotency-key ${key}`)
  process.once('SIGINT', () => {
    sayHowToRepeat()
    process.exit(130)
  })
  try {
    const query = { wait: Math.min(seconds, 1), expected_version: options.expectedVersion }
    const execution = await ask<Execution>(`${path}/execute`, { body, query, key, mayFail: true })
    return report(await waitFor(execution, deadline), options.json)
  } catch (error) {
    if (error instanceof CallFault && exitCodeOfRefusal(error.problem.code) === exitCodes.unreachable) sayHowToRepeat()
    throw error
  }
}
