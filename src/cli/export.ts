import { constants } from 'node:os'
import { pipeline } from 'node:stream/promises'
import { Command, InvalidArgumentError, Option } from 'commander'
import { instant } from '../base/fields.ts'
import { UserError } from '../base/user-error.ts'
import type { Database } from '../db/database.ts'
import { requireAction } from '../executions/pause.ts'
import { requireTenant } from '../identity/tenants.ts'
import { countRecords, type ExportRequest, exportFormats, exportTenant } from '../record/export/export.ts'
import { exportKinds } from '../record/export/record.ts'
import { writeWholeFile } from '../record/export/write-file.ts'
import { withDatabase } from './connect.ts'
import { withProgress } from './progress.ts'
import { limitHeapGrowth } from './serve/limit-heap.ts'

interface Options {
  tenant: string
  format: ExportRequest['format']
  output: string
  kind?: ExportRequest['kind']
  agent?: string
  action?: string
  since?: string
  until?: string
}

function parseTime(value: string): string {
  const time = /^[\d-]{10}$/.test(value) ? `${value}T00:00:00Z` : value
  if (instant.safeParse(time).success) return time
  throw new InvalidArgumentError('Give a date or a time with its zone, such as 2030-01-31 or 2030-01-31T09:30:00Z.')
}

async function write(output: string, chunks: AsyncIterable<string | Uint8Array>): Promise<void> {
  try {
    await (output === '-' ? pipeline(chunks, process.stdout, { end: false }) : writeWholeFile(output, chunks))
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException
    // The reader has all that it wants, as with `| head`.
    if (code === 'EPIPE') return
    throw syscall ? new UserError(`Cannot write ${output === '-' ? 'the export' : output}: ${message}`) : error
  }
}

async function runExport(database: Database, options: Options): Promise<void> {
  const { tenant: tenantId, format, output, kind, action, since, until } = options
  await requireTenant(database, tenantId)
  if (action !== undefined) await requireAction(database, action)
  const filters = { kind, action, created_after: since, created_before: until }
  const run = (onRecords: ExportRequest['onRecords']): Promise<void> =>
    write(
      output,
      exportTenant((read) => read(database), { ...filters, tenantId, agentId: options.agent, format, onRecords }),
    )
  // A bar would be drawn over the records, and memories are not counted first.
  if (kind === 'memory' || (output === '-' && process.stdout.isTTY)) await run(() => {})
  else await withProgress('records', () => countRecords(database, tenantId, filters), run)
}

export function exportCommand(): Command {
  return new Command('export')
    .requiredOption('--tenant <name>', 'whose records')
    .addOption(new Option('--format <format>', 'chat is for fine-tuning').choices(exportFormats).default('jsonl'))
    .option('-o, --output <file>', 'a file, or - for standard output', '-')
    .addOption(new Option('--kind <kind>', 'only this kind of record').choices(exportKinds))
    .option('--agent <id>', 'with --kind memory, what this agent sees, and not only what all agents see')
    .option('--action <name>', "only this action's records")
    .option('--since <time>', 'created at or after this date or time', parseTime)
    .option('--until <time>', 'created before this date or time', parseTime)
    .action((options: Options, command: Command) => {
      if (command.getOptionValueSource('format') === 'default' && /\.parquet$/i.test(options.output)) {
        options.format = 'parquet'
      }
      if (options.kind === 'memory' ? options.format !== 'jsonl' || options.action : options.agent) {
        throw new UserError('--kind memory writes jsonl and takes no --action, and only it takes --agent.')
      }
      if (options.since && options.until && Date.parse(options.since) > Date.parse(options.until)) {
        throw new UserError('--since is later than --until, so no record could match.')
      }
      if (options.format === 'parquet' && options.output === '-' && process.stdout.isTTY) {
        throw new UserError('Parquet is binary. Name a file with --output, or redirect standard output.')
      }
      // Pages come so fast that the young generation would pass any limit between two checks, so it may not grow at all.
      limitHeapGrowth(0)
      // An exit, unlike a signal's default, removes the partial file.
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
        process.once(signal, () => process.exit(128 + constants.signals[signal]))
      }
      return withDatabase((database) => runExport(database, options), { poolSize: 2 })
    })
}
