import { type Command, InvalidArgumentError } from 'commander'
import { ActaError } from '../../base/errors.ts'
import { UserError } from '../../base/user-error.ts'
import type { Execution } from '../../executions/execution.ts'
import { harmless, printJson, printRecord } from '../print.ts'

export const exitCodes = { success: 0, failed: 1, badInput: 2, unfinished: 3, unreachable: 4 } as const

/** A problem that the server answered with, or `unreachable`. */
export class CallFault extends Error {
  readonly problem: { code: string; detail: string }

  constructor(problem: { code: string; detail: string }) {
    super(problem.detail)
    this.problem = problem
  }
}

export function exitCodeOfRefusal(code: string): number {
  if (['unreachable', 'unavailable', 'internal_error'].includes(code)) return exitCodes.unreachable
  const isBadInput = ['bad_usage', 'invalid_input', 'malformed_json', 'body_too_large', 'action_not_found'].includes(
    code,
  )
  return isBadInput ? exitCodes.badInput : exitCodes.failed
}

export function exitCodeOf({ status }: Pick<Execution, 'status'>): number {
  if (status === 'success') return exitCodes.success
  return status === 'failed' || status === 'cancelled' ? exitCodes.failed : exitCodes.unfinished
}

/** Prints an execution, and gives the exit code of its status. */
export function report(execution: Execution, json: boolean | undefined): number {
  const { execution_id, action, status, output, error, replayed = null } = execution
  printRecord(json ? execution : { execution_id, action, status, output, error, replayed }, json)
  const code = exitCodeOf(execution)
  if (code === exitCodes.unfinished && !json) {
    console.error(
      harmless(`Not finished. Do not call again; follow it with: acta executions show ${execution_id} --wait`),
    )
  }
  return code
}

function problemOf(error: unknown): CallFault['problem'] {
  if (error instanceof CallFault) return error.problem
  if (error instanceof ActaError) return { code: error.code, detail: error.message }
  if (error instanceof UserError) return { code: 'bad_usage', detail: error.message }
  throw error
}

/** Gives `command` the option --json, and ends it with the code that `run` gives or that its fault calls for. */
export function exitWith<Options>(
  command: Command,
  run: (options: Options, ...args: string[]) => Promise<number>,
): Command {
  return command
    .option('--json', 'print JSON, for scripts')
    .exitOverride(exitForUsage)
    .action(async () => {
      try {
        process.exitCode = await run(command.opts() as Options, ...command.args)
      } catch (error) {
        const problem = problemOf(error)
        if (command.opts().json) printJson(problem)
        console.error(harmless(`${problem.code}: ${problem.detail}`))
        process.exitCode = exitCodeOfRefusal(problem.code)
      }
    })
}

export function exitForUsage({ exitCode }: { exitCode: number }): never {
  process.exit(exitCode === 0 ? 0 : exitCodes.badInput)
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.')
  return Number(text)
}

/** The seconds of `--wait [seconds]`. Alone, it has no end. */
export const secondsOf = (wait: number | true): number => (wait === true ? Number.POSITIVE_INFINITY : wait)
