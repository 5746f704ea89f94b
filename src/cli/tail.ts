import { once } from 'node:events'
import { setTimeout } from 'node:timers/promises'
import { Command } from 'commander'
import { parseJson } from '../base/json.ts'
import { CallFault, exitCodeOfRefusal, exitCodes, exitWith, wholeNumber } from './calls/exit.ts'
import { openStream } from './calls/server.ts'
import { harmless, printJson } from './print.ts'

interface Options {
  type?: string
  action?: string
  after?: number
  json?: boolean
}

/** Three missed heartbeats. */
const mostSilenceMs = 45_000

export function tailCommand(): Command {
  const command = new Command('tail')
    .option('--type <types>', 'only these types, with commas between')
    .option('--action <names>', 'only these actions, with commas between')
    .option('--after <id>', 'begin after this id, and not now', wholeNumber)
  return exitWith(command, tail)
}

async function tail({ type, action, after, json }: Options): Promise<never> {
  const { createParser } = await import('eventsource-parser')
  // A reader such as `head` may leave.
  process.stdout.on('error', () => process.exit(exitCodes.success))
  let lastId = after?.toString()
  let hasConnected = false
  while (true) {
    const silence = new AbortController()
    const watchdog = globalThis.setTimeout(() => silence.abort(), mostSilenceMs)
    try {
      const stream = await openStream({ type, action }, lastId, silence.signal)
      console.error(hasConnected ? 'Connected again.' : 'Following. Press Ctrl-C to stop.')
      hasConnected = true
      const parser = createParser({
        onEvent({ id, data }) {
          if (data) print(Number(id), parseJson(data) as Record<string, unknown>, json)
          lastId = id ?? lastId
        },
      })
      for await (const text of withIdsAsEvents(stream)) {
        watchdog.refresh()
        parser.feed(text)
        if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain')
      }
    } catch (error) {
      const isRefusal = error instanceof CallFault && exitCodeOfRefusal(error.problem.code) !== exitCodes.unreachable
      if ((isRefusal && error.problem.code !== 'too_many_streams') || !hasConnected) throw error
    } finally {
      clearTimeout(watchdog)
    }
    await setTimeout(1000)
  }
}

/** The parser drops an id that has no data, yet the stream's first id is the only place to resume from at first. */
async function* withIdsAsEvents(stream: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = ''
  for await (const text of stream) {
    const blocks = (rest + text).split('\n\n')
    rest = blocks.pop() ?? ''
    yield blocks.map((block) => (/(^|\n)data:/.test(block) ? `${block}\n\n` : `${block}\ndata:\n\n`)).join('')
  }
}

function print(id: number, record: Record<string, unknown>, json: boolean | undefined): void {
  const {
    type,
    finished_at,
    created_at,
    caller_id,
    agent_id,
    action,
    tool,
    operation,
    status,
    execution_id,
    event_id,
  } = record
  const error = record.error as { code: string } | null | undefined
  const fields = [
    id,
    finished_at ?? created_at,
    type,
    caller_id ?? agent_id,
    action ?? tool,
    status ?? operation,
    error?.code,
    execution_id ?? event_id,
  ]
  if (json) printJson({ id, ...record })
  else console.log(harmless(fields.filter((field) => field !== null && field !== undefined).join('  ')))
}
