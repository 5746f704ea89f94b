import { Command } from 'commander'
import { UserError } from '../base/user-error.ts'
import type { Rate } from '../identity/caller.ts'
import { listLimits, setAgentRate, setBacklogLimit } from '../identity/limits.ts'
import { withDatabase } from './connect.ts'
import { printRows } from './print.ts'

interface SetOptions {
  tenant: string
  agent?: string
  rate?: string
  backlog?: string
}

const secondsIn: Record<string, number> = { second: 1, minute: 60, hour: 3600, day: 86_400 }

function parseRate(text: string): Rate | null {
  if (text === 'none') return null
  const [, max, unit = ''] = /^([1-9]\d{0,8})\/(second|minute|hour|day)$/.exec(text) ?? []
  const seconds = secondsIn[unit]
  if (!seconds) throw new UserError('--rate looks like 10/second, 10/minute, 10/hour or 10/day, or is none.')
  return { max: Number(max), seconds }
}

function parseBacklog(text: string): number | null {
  if (text === 'none') return null
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new UserError('--backlog is a whole number above 0, or none.')
  return Number(text)
}

export function limitsCommand(): Command {
  const limits = new Command('limits')
  limits
    .command('set')
    .description('set or remove a limit; it applies within a second')
    .requiredOption('--tenant <name>', 'the tenant')
    .option('--agent <id>', 'the agent whose rate to limit')
    .option('--rate <rate>', 'the most calls, such as 10/minute, or none')
    .option('--backlog <count>', "the most of the tenant's executions that may be unfinished, or none")
    .action(async ({ tenant, agent, rate, backlog }: SetOptions) => {
      if (agent && rate && !backlog)
        await withDatabase((database) => setAgentRate(database, tenant, agent, parseRate(rate)))
      else if (backlog && !agent && !rate)
        await withDatabase((database) => setBacklogLimit(database, tenant, parseBacklog(backlog)))
      else throw new UserError('Give either --agent with --rate, or --backlog.')
      console.log('The limit is set.')
    })
  limits
    .command('list')
    .description('list the limits of agents and tenants')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => printRows(await withDatabase(listLimits), json))
  return limits
}
