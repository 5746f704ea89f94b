import { Command, InvalidArgumentError, Option } from 'commander'
import { contenders } from '../contenders/all.ts'
import { suites } from '../suites.ts'
import { type WorkloadName, workloadNames } from '../workloads.ts'
import type { Cell, Sizes } from './measure.ts'

export interface Options extends Sizes {
  workloads: WorkloadName[]
  /** The chosen contenders on each chosen workload that they take part in. */
  cells: Cell[]
  contenders: string[]
  suites: string[]
  executions: number
  history: number
  longBacklog: number
  operations?: string[]
  memories: number
  calls?: string[]
  minutes: number
  waiters: number
  rate?: number
  rounds: number
  tune: boolean
}

interface Flags extends Sizes {
  workloads: string[]
  contenders: string[]
  executions: number
  history: number
  longBacklog: number
  operations?: string[]
  memories: number
  minutes: number
  waiters: number
  rate?: number
  rounds?: number
  tune?: boolean
}

function atLeast(least: number, kind: 'whole number' | 'number'): (text: string) => number {
  const isOfKind = kind === 'number' ? Number.isFinite : Number.isInteger
  return (text) => {
    const value = Number(text)
    if (!isOfKind(value) || value < least) throw new InvalidArgumentError(`Give a ${kind}, at least ${least}.`)
    return value
  }
}

export function parseOptions(): Options {
  const names = contenders.map(({ name }) => name)
  const allWorkloads = [...workloadNames, ...Object.keys(suites)]
  const usual = allWorkloads.filter((name) => !suites[name]?.onRequest)
  const command = new Command('npm run bench --')
    .description('Measures Acta beside its peers, and prints the figures as Markdown.')
    .addOption(new Option('-w, --workloads <name...>').choices(allWorkloads).default(usual, 'all but the long ones'))
    .addOption(new Option('-c, --contenders <name...>').choices(names).default(names, 'all'))
    .option('-r, --rounds <count>', 'measurements of each cell (default: 3, or 1 to tune)', atLeast(1, 'whole number'))
    .option('--backlog <count>', 'jobs to drain', atLeast(100, 'whole number'), 30_000)
    .option('--executions <count>', 'finished executions behind the console', atLeast(1000, 'whole number'), 1_000_000)
    .option(
      '--history <count>',
      'finished executions of the history suite',
      atLeast(10_000, 'whole number'),
      10_000_000,
    )
    .option('--long-backlog <count>', 'jobs to drain in the backlog suite', atLeast(100, 'whole number'), 1_000_000)
    .option('--operations <id...>', 'rows of the operations table, as in list_tasks')
    .option('--memories <count>', 'memories for vector search', atLeast(1000, 'whole number'), 100_000)
    .option('--calls <row...>', 'rows of the calls table: an input, a way in, or both, as in large:mcp')
    .option('--minutes <minutes>', 'length of the soak', atLeast(0.1, 'number'), 30)
    .option('--waiters <count>', 'waiting requests in the crowd', atLeast(10, 'whole number'), 10_000)
    .option('--rate <count>', 'calls a second, of which 1% are slow', atLeast(100, 'number'))
    .option('--seconds <seconds>', 'length of an HTTP measurement', atLeast(0.1, 'number'), 3)
    .option('--warmup <seconds>', 'load before an HTTP measurement', atLeast(0, 'number'), 2)
    .option('--tune', "try the peers' candidate settings")
    .parse()

  const { tune = false, rounds = tune ? 1 : 3, ...flags } = command.opts<Flags>()
  const workloads = workloadNames.filter((name) => flags.workloads.includes(name))
  const cells = workloads.flatMap((workload) =>
    contenders
      .filter((contender) => flags.contenders.includes(contender.name) && contender.takesPartIn(workload))
      .map((contender) => ({ contender, workload })),
  )
  const actaRuns = !tune && flags.contenders.includes('acta')
  const chosen = flags.workloads.filter((name) => name in suites && (actaRuns || suites[name]?.usesContenders))
  if (cells.length === 0 && chosen.length === 0)
    command.error('error: none of these contenders takes part in these workloads')
  return { ...flags, workloads, cells, suites: chosen, rounds, tune }
}
