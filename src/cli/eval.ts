import { Command, Option } from 'commander'
import { UserError } from '../base/user-error.ts'
import type { EvalOptions } from './eval/run-eval.ts'
import { harmless, printJson } from './print.ts'

const exitCodes = { ok: 0, regression: 1, error: 2 } as const

export function evalCommand(): Command {
  return new Command('eval')
    .argument('<file>', 'agents and tasks, in YAML or JSON')
    .option('--update', 'write the pass rates as the new baseline')
    .option('--record', "store the model's replies")
    .addOption(new Option('--replay', 'use the stored replies, and no provider').conflicts('record'))
    .option('--json', 'print the report as JSON')
    .exitOverride(({ exitCode }) => process.exit(exitCode && exitCodes.error))
    .action(async (file: string, options: EvalOptions & { json?: boolean }) => {
      const [{ runEval }, { printReport }] = await Promise.all([
        import('./eval/run-eval.ts'),
        import('./eval/report.ts'),
      ])
      // Stops at the next look at the trial, so that the databases are dropped.
      const interrupt = new AbortController()
      for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupt.abort(new UserError('Interrupted.')))
      try {
        const report = await runEval(file, options, interrupt.signal)
        if (options.json) printJson(report)
        else printReport(report)
        process.exitCode = exitCodes[report.outcome]
      } catch (error) {
        console.error(error instanceof UserError ? error.message.split('\n').map(harmless).join('\n') : error)
        process.exitCode = exitCodes.error
      }
    })
}
