import type { WorkloadName } from '../workloads.ts'

export type PeerName = 'graphile-worker' | 'pg-boss' | 'pg-boss-grouped' | 'dbos' | 'bare'

export interface Settings {
  /** Connections on which the handler calls the function. */
  pool: number
  /** Whether a call is sent without waiting for the one before it. Each is still its own transaction. */
  pipeline: boolean
  /** graphile-worker's concurrentJobs, pg-boss's workers, or the size of DBOS's own pool. */
  concurrency: number
  /** graphile-worker's localQueue.size, pg-boss's batchSize, or DBOS's workerConcurrency. */
  batch: number
  /** Whether the queue's own prepared statements are never planned again. */
  genericPlans?: boolean
}

type Row = [pool: number, pipeline: boolean, concurrency: number, batch: number, genericPlans?: boolean]

/** What a run uses; 0 marks a setting that does not apply. `--tune` prints rows in this form. */
const best: Record<PeerName, Partial<Record<WorkloadName, Row>>> = {
  'graphile-worker': {
    spread: [16, true, 512, 4000],
    hot: [8, true, 64, 1000],
    state: [16, true, 512, 4000],
    http64: [4, true, 24, 4000],
    http1: [1, true, 2, 2, true],
  },
  'pg-boss': {
    spread: [8, true, 2, 2000],
    hot: [8, true, 2, 1000],
    state: [8, true, 2, 2000],
    http64: [16, true, 4, 100],
    http1: [1, true, 2, 10, true],
  },
  'pg-boss-grouped': {
    spread: [2, false, 2, 1000],
    hot: [2, false, 2, 1000],
    state: [2, false, 2, 1000],
    http64: [2, false, 2, 100],
    http1: [1, true, 2, 10, true],
  },
  dbos: {
    spread: [8, true, 20, 500],
    hot: [4, true, 20, 500],
    state: [8, true, 20, 500],
    http64: [4, true, 20, 0],
    http1: [1, true, 4, 0],
  },
  bare: { http64: [8, true, 0, 0], http1: [1, true, 0, 0] },
}

export type Condition = 'slow-disk' | 'far-database'

/** For `http64` when each commit or statement waits longer. */
const bestUnder: Record<Condition, Record<PeerName, Row>> = {
  'slow-disk': {
    'graphile-worker': [32, true, 64, 4000, true],
    'pg-boss': [32, true, 8, 100],
    'pg-boss-grouped': [4, false, 4, 100],
    dbos: [32, true, 40, 0],
    bare: [64, true, 0, 0],
  },
  'far-database': {
    'graphile-worker': [4, true, 64, 4000, true],
    'pg-boss': [4, true, 8, 100],
    'pg-boss-grouped': [4, false, 4, 100],
    dbos: [4, true, 40, 0],
    bare: [8, true, 0, 0],
  },
}

/** What `--tune` tries for each setting. */
export const candidates: Record<PeerName, { [Key in keyof Settings]?: Settings[Key][] }> = {
  'graphile-worker': {
    pool: [1, 2, 4, 8, 16, 32, 64],
    pipeline: [true, false],
    concurrency: [2, 24, 64, 128, 512],
    batch: [2, 100, 500, 1000, 4000],
    genericPlans: [true, false],
  },
  'pg-boss': {
    pool: [1, 2, 4, 8, 16, 32, 64],
    pipeline: [true, false],
    concurrency: [1, 2, 4, 8],
    batch: [10, 100, 500, 1000, 2000],
    genericPlans: [true, false],
  },
  'pg-boss-grouped': {
    pool: [1, 2, 4],
    pipeline: [true, false],
    concurrency: [1, 2, 4],
    batch: [10, 100, 1000, 2000],
    genericPlans: [true, false],
  },
  dbos: { pool: [1, 4, 8, 16, 32], pipeline: [true, false], concurrency: [4, 10, 20, 40, 64], batch: [100, 500, 2000] },
  bare: { pool: [1, 2, 4, 8, 16, 32, 64], pipeline: [true, false] },
}

/** Undefined where the peer takes no part in the workload. */
export function bestSettings(peer: PeerName, workload: WorkloadName, condition?: Condition): Settings | undefined {
  const row = condition && workload === 'http64' ? bestUnder[condition][peer] : best[peer][workload]
  return row && { pool: row[0], pipeline: row[1], concurrency: row[2], batch: row[3], genericPlans: row[4] }
}

export function formatSettings({ pool, pipeline, concurrency, batch, genericPlans }: Settings): string {
  return `[${pool}, ${pipeline}, ${concurrency}, ${batch}${genericPlans ? ', true' : ''}]`
}
