import { Command, InvalidArgumentError } from 'commander'
import {
  createDestination,
  type DestinationSettings,
  listDestinations,
  removeDestination,
  rotateSecret,
  updateDestination,
} from '../outbox/destinations.ts'
import { withDatabase } from './connect.ts'
import { printRows } from './print.ts'
import { wholeNumber } from './settings/whole-number.ts'
import { addSubscriptionCommands } from './subscriptions.ts'

interface Flags {
  url: string
  header?: string[]
  clearHeaders?: boolean
  timeoutMs?: number
  maxAttempts?: number
  backoffMs?: number
  concurrency?: number
  json?: boolean
}

function between(least: number, most: number): (text: string) => number {
  return (text) => {
    const { data, error } = wholeNumber(least, most).safeParse(text)
    if (error) throw new InvalidArgumentError(`It ${error.issues[0]?.message}`)
    return data
  }
}

function withSettings(command: Command): Command {
  const collect = (line: string, lines: string[] = []): string[] => [...lines, line]
  return command
    .argument('<name>', 'as step.send names it')
    .option('--header <line>', 'send this header too, as "Name: value"; repeat for more', collect)
    .option('--timeout-ms <n>', 'how long an attempt may take (at first 15000)', between(100, 300_000))
    .option('--max-attempts <n>', 'attempts before a message is dead (at first 30)', between(1, 1000))
    .option('--backoff-ms <n>', 'the wait after the first failure (at first 1000)', between(1, 3_600_000))
    .option('--concurrency <n>', 'the most requests at once from each worker (at first 64)', between(1, 1000))
}

function settingsOf(flags: Flags): DestinationSettings & { url: string } {
  const { url, timeoutMs, maxAttempts, backoffMs, concurrency } = flags
  const headers = flags.header ?? (flags.clearHeaders ? [] : undefined)
  return { url, headers, timeout_ms: timeoutMs, max_attempts: maxAttempts, backoff_ms: backoffMs, concurrency }
}

function printSecret(name: string, secret: string, json: boolean | undefined): void {
  console.log(json ? JSON.stringify({ name, secret }) : `Messages to ${name} are signed with this secret:\n${secret}`)
}

export function destinationsCommand(): Command {
  const destinations = new Command('destinations')
  withSettings(destinations.command('create'))
    .description('create a destination, and print its signing secret')
    .requiredOption('--url <url>', 'where to POST')
    .option('--json', 'print JSON')
    .action(async (name: string, flags: Flags) => {
      printSecret(name, await withDatabase((db) => createDestination(db, name, settingsOf(flags))), flags.json)
    })
  destinations
    .command('list')
    .description('list the destinations, and how many messages wait for each')
    .option('--json', 'print JSON')
    .action(async ({ json }: Flags) => printRows(await withDatabase(listDestinations), json))
  withSettings(destinations.command('update'))
    .description('change the settings given, also for messages that wait')
    .option('--url <url>', 'where to POST')
    .option('--clear-headers', 'stop sending the headers given before')
    .action(async (name: string, flags: Flags) => {
      await withDatabase((db) => updateDestination(db, name, settingsOf(flags)))
      console.log(`Updated destination ${name}.`)
    })
  destinations
    .command('rotate')
    .description('make a new signing secret, and print it')
    .argument('<name>')
    .option('--overlap-hours <n>', 'how long the old secret signs too', between(0, 720), 24)
    .option('--json', 'print JSON')
    .action(async (name: string, { overlapHours, json }: { overlapHours: number; json?: boolean }) => {
      printSecret(name, await withDatabase((db) => rotateSecret(db, name, overlapHours)), json)
    })
  destinations
    .command('remove')
    .description('remove a destination and its subscriptions; its messages wait for another of that name')
    .argument('<name>')
    .action(async (name: string) => {
      await withDatabase((db) => removeDestination(db, name))
      console.log(`Removed destination ${name}.`)
    })
  addSubscriptionCommands(destinations)
  return destinations
}
