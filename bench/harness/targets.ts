import { type WorkloadName, workloads } from '../workloads.ts'
import { medianOf } from './figures.ts'
import { formatNumber, markdownTable } from './format.ts'
import type { Measurement } from './measure.ts'

interface Target {
  workload: WorkloadName
  subject: string
  /** The best of these is the yardstick. */
  rivals: string[]
  /** The least ratio of throughputs. Without it, the median latency must be below the rival's. */
  atLeast?: number
}

const MEMORY_LIMIT_MB = 250

// Judged apart, because only the first kind keeps one job's error from failing others, as Acta does.
const oneTransactionPerJob = ['graphile-worker', 'pg-boss', 'dbos']
const oneTransactionPerBatch = ['pg-boss-grouped']

function againstPeers(rivals: string[]): Target[] {
  return [
    { workload: 'spread', subject: 'acta', rivals, atLeast: 2 },
    { workload: 'hot', subject: 'acta', rivals, atLeast: 2 },
    { workload: 'state', subject: 'acta', rivals, atLeast: 2 },
    { workload: 'http64', subject: 'acta', rivals, atLeast: 3 },
    { workload: 'http1', subject: 'acta', rivals },
  ]
}

const targets: Target[] = [
  ...againstPeers(oneTransactionPerJob),
  { workload: 'http64', subject: 'acta', rivals: ['bare'], atLeast: 1 },
  { workload: 'hot', subject: 'acta-2-workers', rivals: ['acta'], atLeast: 0.8 },
  ...againstPeers(oneTransactionPerBatch),
]

/** Every target that these measurements bear on. */
export function targetsTable(all: Measurement[]): string {
  const rows = [...targets.flatMap((target) => ratioRows(all, target)), ...memoryRows(all)]
  return rows.length > 0 ? markdownTable(['Work', 'Compared', 'Target', 'Measured', 'Result'], rows) : ''
}

function ratioRows(all: Measurement[], { workload, subject, rivals, atLeast }: Target): string[][] {
  const figure = atLeast === undefined ? 'p50' : 'perSecond'
  const own = medianOf(all, subject, workload, figure)
  const measured = rivals.flatMap((name) => {
    const value = medianOf(all, name, workload, figure)
    return value === undefined ? [] : { name, value }
  })
  const best = measured.toSorted((a, b) => a.value - b.value).at(figure === 'p50' ? 0 : -1)
  if (own === undefined || best === undefined) return []

  const ratio = own / best.value
  const met = atLeast === undefined ? ratio < 1 : ratio >= atLeast
  const caveat = measured.length < rivals.length ? ' (not all peers ran)' : ''
  const target = atLeast === undefined ? 'median latency under 1×' : `at least ${atLeast}×`
  return [
    [workloads[workload].title, `${subject} / ${best.name}`, target, `${formatNumber(ratio)}×`, verdict(met) + caveat],
  ]
}

/** The highest peak of any round and workload, not a median. */
function memoryRows(all: Measurement[]): string[][] {
  const peaks = all.filter(({ contender }) => contender.startsWith('acta')).flatMap(({ memory }) => memory)
  return [...Map.groupBy(peaks, ({ role }) => role)].map(([role, ofRole]) => {
    const known = ofRole.flatMap(({ megabytes }) => megabytes ?? [])
    const peak = Math.max(...known)
    const result =
      known.length > 0 ? [`${formatNumber(peak)} MB`, verdict(peak < MEMORY_LIMIT_MB)] : ['', 'needs Linux']
    return ['Peak resident memory', `acta ${role}`, `under ${MEMORY_LIMIT_MB} MB`, ...result]
  })
}

function verdict(met: boolean): string {
  return met ? 'met' : 'missed'
}
