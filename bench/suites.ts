import { compareAgents } from './agents/compare.ts'
import { compareBacklogs } from './backlog/compare.ts'
import { compareCalls } from './calls/compare.ts'
import { measureConsole } from './console/measure.ts'
import { measureCrowd } from './crowd/measure.ts'
import { compareDeliveries } from './deliveries/compare.ts'
import type { Fixtures } from './harness/fixtures.ts'
import type { Options } from './harness/options.ts'
import { measureHistory } from './history/measure.ts'
import { compareFarAway } from './latency/far-database.ts'
import { compareOnSlowDisk } from './latency/slow-disk.ts'
import { compareLookups } from './lookups/compare.ts'
import { compareMcp } from './mcp/compare.ts'
import { compareKeywords } from './memory/keywords.ts'
import { measureOperations } from './operations/measure.ts'
import { measureOverload } from './overload/measure.ts'
import { measureSlow } from './slow/measure.ts'
import { measureSoak } from './soak/measure.ts'
import { measureStart } from './start/measure.ts'
import { compareVectors } from './vectors/compare.ts'

export interface Bench {
  serverUrl: string
  fixtures: Fixtures
  options: Options
}

export interface Suite {
  run(bench: Bench): Promise<void>
  /** Runs only when named, because it takes long or needs root. */
  onRequest?: true
  /** Follows `--contenders` and `--tune`. */
  usesContenders?: true
}

/** The workloads that bring their own peer or floor, and print their own table. */
export const suites: Record<string, Suite> = {
  keywords: { run: ({ serverUrl, options }) => compareKeywords(serverUrl, options) },
  vectors: { run: ({ serverUrl, options }) => compareVectors(serverUrl, options) },
  calls: { run: ({ fixtures, options }) => compareCalls(fixtures, options) },
  lookups: { run: ({ fixtures, options }) => compareLookups(fixtures, options) },
  start: { run: ({ fixtures, options }) => measureStart(fixtures, options) },
  mcp: { run: ({ fixtures, options }) => compareMcp(fixtures, options) },
  agents: { run: ({ fixtures, options }) => compareAgents(fixtures, options) },
  operations: { run: measureOperations },
  history: { run: measureHistory, onRequest: true },
  backlog: { run: ({ fixtures, options }) => compareBacklogs(fixtures, options), onRequest: true },
  console: { run: ({ fixtures, options }) => measureConsole(fixtures, options) },
  'slow-disk': { run: compareOnSlowDisk, usesContenders: true, onRequest: true },
  'far-database': { run: compareFarAway, usesContenders: true, onRequest: true },
  slow: { run: ({ fixtures, options }) => measureSlow(fixtures, options) },
  crowd: { run: ({ fixtures, options }) => measureCrowd(fixtures, options) },
  overload: { run: ({ fixtures, options }) => measureOverload(fixtures, options), onRequest: true },
  soak: { run: ({ fixtures, options }) => measureSoak(fixtures, options), onRequest: true },
  deliveries: { run: ({ serverUrl, options }) => compareDeliveries(serverUrl, options) },
}
