import { formatNumber, markdownTable } from '../harness/format.ts'
import { percentile } from '../harness/percentile.ts'
import type { Sample } from './sample.ts'

/** Retention leaves these on purpose. */
const growing: Record<string, string> = {
  blob_chunks: 'archives, until they are discarded or sent to S3',
  blobs: 'a row for each archive',
  state_transitions: 'the history of each state',
}

function megabytes({ tables }: Sample, ofGrowing: boolean): number {
  return Object.entries(tables).reduce((sum, [name, size]) => sum + (name in growing === ofGrowing ? size : 0), 0)
}

/** `flat` is the most that the last third may be, as a multiple of the middle third. */
const figures: { title: string; of(sample: Sample): number; flat?: number }[] = [
  { title: 'p50 ms', of: ({ p50 }) => p50, flat: 1.25 },
  { title: 'p99 ms', of: ({ p99 }) => p99, flat: 1.25 },
  { title: 'API MB', of: ({ apiMegabytes }) => apiMegabytes, flat: 1.1 },
  { title: 'Worker MB', of: ({ workerMegabytes }) => workerMegabytes, flat: 1.1 },
  { title: 'Oldest record, s', of: ({ oldestSeconds }) => oldestSeconds, flat: 1.1 },
  { title: 'Tables MB', of: (sample) => megabytes(sample, false), flat: 1.1 },
  { title: 'Archives and transitions MB', of: (sample) => megabytes(sample, true) },
]

const median = (samples: Sample[], of: (sample: Sample) => number): number => percentile(samples.map(of), 50) ?? 0

export const progressHead: string = markdownTable(['Minute', ...figures.map(({ title }) => title)], [])

export function progressRow(samples: Sample[]): string {
  const cells = [samples.at(-1)?.minute, ...figures.map(({ of }) => median(samples, of))]
  return `| ${cells.map(formatNumber).join(' | ')} |`
}

export function verdictTables(samples: Sample[]): string {
  const third = Math.max(1, Math.floor(samples.length / 3))
  const thirds = [samples.slice(-2 * third, -third), samples.slice(-third)]
  const compare = (of: (sample: Sample) => number): { cells: string[]; ratio: number } => {
    const [middle, last] = thirds.map((part) => median(part, of)) as [number, number]
    return {
      cells: [formatNumber(middle), formatNumber(last), `${formatNumber(last / middle)}×`],
      ratio: last / middle,
    }
  }
  const verdicts = figures.flatMap(({ title, of, flat }) => {
    const { cells, ratio } = compare(of)
    return flat ? [[title, ...cells, `at most ${flat}×`, ratio <= flat ? 'Met' : 'Missed']] : []
  })
  const largest = Object.entries(samples.at(-1)?.tables ?? {})
    .sort(([, a], [, b]) => b - a)
    .slice(0, 10)
    .map(([name]) => [name, ...compare(({ tables }) => tables[name] ?? 0).cells, growing[name] ?? ''])
  const columns = ['Middle third', 'Last third', 'Ratio']
  return [
    markdownTable(['Median of samples', ...columns, 'Target', 'Result'], verdicts),
    markdownTable(['Table with indexes, MB', ...columns, 'Grows by design'], largest),
  ].join('\n\n')
}
