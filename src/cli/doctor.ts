import { Command } from 'commander'
import { openDatabase } from '../db/database.ts'
import { wholeNumber } from './calls/exit.ts'
import { readConfig } from './config.ts'
import type { Thresholds } from './doctor/examine.ts'

export function doctorCommand(): Command {
  return new Command('doctor')
    .option('--json', 'print JSON')
    .option('--strict', 'exit with 1 on a warning too')
    .option('--slow-ms <ms>', 'warn of an action whose mean time reaches this', wholeNumber, 250)
    .option('--snapshot-seconds <seconds>', 'fail on a snapshot of this age', wholeNumber, 300)
    .action(async (options: Thresholds & { json?: boolean; strict?: boolean }) => {
      const { examine } = await import('./doctor/examine.ts')
      const config = readConfig()
      const database = openDatabase({ url: config.DATABASE_URL })
      const checks = await examine(database, config, options)
      await database.close()

      const passed = !checks.some(({ status }) => status === 'fail' || (status === 'warn' && options.strict))
      const lines = checks.flatMap(({ check, status, message, fix, details = [] }) => [
        `${status.padEnd(4)}  ${check.padEnd(10)}  ${message}${fix ? ` Fix: ${fix}` : ''}`,
        ...details.map((line) => `        ${line}`),
      ])
      console.log(options.json ? JSON.stringify({ passed, checks }) : lines.join('\n'))
      if (!passed) process.exitCode = 1
    })
}
