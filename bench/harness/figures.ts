import { type WorkloadName, workloads } from '../workloads.ts'
import { formatNumber, markdownTable } from './format.ts'
import type { Measurement } from './measure.ts'
import { percentile } from './percentile.ts'

export type Figure = 'perSecond' | 'p50' | 'p99'

const units: Record<Figure, string> = { perSecond: 'per second', p50: 'p50 ms', p99: 'p99 ms' }

function valuesOf(all: Measurement[], contender: string, workload: WorkloadName, figure: Figure): number[] {
  return all
    .filter((one) => one.contender === contender && one.workload === workload)
    .flatMap((one) => one[figure] ?? [])
}

export function medianOf(all: Measurement[], contender: string, workload: WorkloadName, figure: Figure) {
  return percentile(valuesOf(all, contender, workload, figure), 50)
}

function figuresOf(workload: WorkloadName): Figure[] {
  const { connections } = workloads[workload]
  if (connections === undefined) return ['perSecond']
  return connections === 1 ? ['p50'] : ['perSecond', 'p50', 'p99']
}

/** One measurement on one line, for progress. */
export function describe(measurement: Measurement): string {
  return figuresOf(measurement.workload)
    .map((figure) => `${formatNumber(measurement[figure])} ${units[figure]}`)
    .join(', ')
}

/** Medians over the rounds, each with its range. */
export function figuresTable(all: Measurement[], contenders: string[], workloadNames: WorkloadName[]): string {
  const rows = workloadNames.flatMap((workload) =>
    figuresOf(workload).map((figure) => [
      `${workloads[workload].title}: ${units[figure]}`,
      ...contenders.map((contender) => {
        const values = valuesOf(all, contender, workload, figure)
        const [least, median, most] = [0, 50, 100].map((percent) => formatNumber(percentile(values, percent)))
        return values.length > 1 ? `${median} (${least} to ${most})` : `${median}`
      }),
    ]),
  )
  return markdownTable(['Work', ...contenders], rows)
}
