import { Command, InvalidArgumentError, Option } from 'commander'
import { contenders } from '../contenders/all.ts'
import { type WorkloadName, workloadNames } from '../workloads.ts'
import type { Cell, Sizes } from './measure.ts'

export interface Options extends Sizes {
  workloads: WorkloadName[]
  /** The chosen contenders on each chosen workload that they take part in. */
  cells: Cell[]
  agents: boolean
  console: boolean
  executions: number
  deliveries: boolean
  keywords: boolean
  mcp: boolean
  vectors: boolean
  memories: number
  rounds: number
  tune: boolean
}

interface Flags extends Sizes {
  workloads: string[]
  contenders: string[]
  executions: number
  memories: number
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
  const allWorkloads = [...workloadNames, 'agents', 'console', 'deliveries', 'keywords', 'mcp', 'vectors']
  const command = new Command('npm run bench --')
    .description('Measures Acta beside its peers, and prints the figures as Markdown.')
    .addOption(new Option('-w, --workloads <name...>').choices(allWorkloads).default(allWorkloads, 'all'))
    .addOption(new Option('-c, --contenders <name...>').choices(names).default(names, 'all'))
    .option('-r, --rounds <count>', 'measurements of each cell (default: 3, or 1 to tune)', atLeast(1, 'whole number'))
    .option('--backlog <count>', 'jobs to drain', atLeast(100, 'whole number'), 30_000)
    .option('--executions <count>', 'finished executions behind the console', atLeast(1000, 'whole number'), 1_000_000)
    .option('--memories <count>', 'memories for vector search', atLeast(1000, 'whole number'), 100_000)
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
  const deliveries =
    flags.workloads.includes('deliveries') &&
    ['acta', 'graphile-worker'].every((name) => flags.contenders.includes(name))
  const keywords = !tune && flags.workloads.includes('keywords') && flags.contenders.includes('acta')
  const mcp = !tune && flags.workloads.includes('mcp') && flags.contenders.includes('acta')
  const agents = !tune && flags.workloads.includes('agents') && flags.contenders.includes('acta')
  const vectors = !tune && flags.workloads.includes('vectors') && flags.contenders.includes('acta')
  const console = !tune && flags.workloads.includes('console') && flags.contenders.includes('acta')
  if (cells.length === 0 && !console && !keywords && !vectors && !mcp && !agents && !deliveries)
    command.error('error: none of these contenders takes part in these workloads')
  return { ...flags, workloads, cells, agents, console, deliveries, keywords, mcp, vectors, rounds, tune }
}
