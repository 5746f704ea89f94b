import { Command } from 'commander'
import type { Page } from '../base/fields.ts'
import type { Execution } from '../executions/execution.ts'
import { exitCodeOf, exitCodes, exitForUsage, exitWith, report, secondsOf, wholeNumber } from './calls/exit.ts'
import { ask, waitFor } from './calls/server.ts'
import { printRecord, printRows } from './print.ts'

interface Options {
  json?: boolean
  note?: string
  wait: number | true
}

interface ListOptions {
  json?: boolean
  limit: number
  action?: string
  status?: string
  agent?: string
  stateKey?: string
  since?: string
  until?: string
  input?: string
}

const pathOf = (id: string): string => `/executions/${encodeURIComponent(id)}`
const deadlineOf = ({ wait }: Options): number => Date.now() + secondsOf(wait) * 1000

export function executionsCommand(): Command {
  const executions = new Command('executions').exitOverride(exitForUsage)
  const one = (name: string, description: string): Command =>
    executions.command(name).description(description).argument('<id>')
  const waiting = (command: Command, seconds: number): Command =>
    command.option(
      '--wait [seconds]',
      'how long to wait for the outcome; alone, until it is final',
      wholeNumber,
      seconds,
    )
  const noted = (command: Command): Command => command.option('--note <text>', 'why')

  exitWith(
    executions
      .command('list')
      .description('list executions, newest first')
      .option('--action <name>', 'of this action')
      .option('--status <status>', 'with this status')
      .option('--agent <name>', 'called by this agent')
      .option('--state-key <key>', 'that moved this state')
      .option('--since <time>', 'created at or after this ISO time')
      .option('--until <time>', 'created before this ISO time')
      .option('--input <json>', 'whose input contains this')
      .option('--limit <n>', 'at most this many', wholeNumber, 50),
    list,
  )
  exitWith<Options>(waiting(one('show', 'show an execution'), 0), async (options, id) => {
    const execution = await waitFor(await ask<Execution>(pathOf(id)), deadlineOf(options))
    printRecord(execution, options.json)
    return exitCodeOf(execution)
  })
  for (const command of [
    one('cancel', 'cancel an execution'),
    noted(one('reject', "reject another agent's execution")),
  ]) {
    exitWith<Options>(command, async ({ note, json }, id) => {
      report(await ask<Execution>(`${pathOf(id)}/${command.name()}`, { body: { note } }), json)
      return exitCodes.success
    })
  }
  for (const command of [
    noted(one('approve', "approve another agent's execution")),
    one('retry', 'run a failed execution again'),
    one('rollback', 'undo a successful execution'),
  ]) {
    exitWith<Options>(waiting(command, 30), async (options, id) => {
      const request = { body: { note: options.note }, mayFail: command.name() !== 'approve' }
      const execution = await ask<Execution>(`${pathOf(id)}/${command.name()}`, request)
      return report(await waitFor(execution, deadlineOf(options)), options.json)
    })
  }
  return executions
}

async function list({
  json,
  limit,
  action,
  status,
  input,
  agent,
  stateKey,
  since,
  until,
}: ListOptions): Promise<number> {
  const filters = {
    action,
    status,
    input,
    caller_id: agent,
    state_key: stateKey,
    created_after: since,
    created_before: until,
  }
  const rows: object[] = []
  let cursor: string | undefined
  do {
    const query = { ...filters, cursor, limit: Math.min(200, limit - rows.length) }
    const page = await ask<Page<Execution>>('/executions', { query })
    rows.push(...(json ? page.items : page.items.map(rowOf)))
    cursor = page.next_cursor ?? undefined
  } while (cursor && rows.length < limit)
  printRows(rows, json)
  if (cursor) console.error('There may be more. Raise --limit to see them.')
  return exitCodes.success
}

function rowOf({ execution_id, action, status, caller_id, created_at, error }: Execution): object {
  return { id: execution_id, action, status, agent: caller_id, created: created_at, error: error?.code }
}
