import type { Endpoint } from '../harness/load.ts'
import type { Service } from '../harness/processes.ts'
import type { Settings } from '../peers/settings.ts'
import type { WorkloadName } from '../workloads.ts'

/** A contender's processes, by their role. */
export type Services = [role: string, service: Service][]

export interface Launch {
  url: string
  workload: WorkloadName
  /** Replaces a peer's best settings, for tuning. */
  settings?: Settings
  /** Stops the processes. */
  stack: AsyncDisposableStack
}

/** What differs between contenders. Timing and counting are the harness's, and the same for all. */
export interface Contender {
  name: string
  takesPartIn(workload: WorkloadName): boolean
  /** The share of the backlog that it is given: less than 1 for one too slow for all of it. */
  backlogShare: number
  /** Adds its schema to a database that has the business tables. */
  install(url: string): Promise<void>
  /** Leaves the workload's first charges queued, with no worker running. */
  enqueue(url: string, workload: WorkloadName, count: number): Promise<void>
  startWorkers(launch: Launch): Promise<Services>
  /** The endpoint answers 200 once the effect is committed. */
  startServer(launch: Launch): Promise<{ endpoint: Endpoint; services: Services }>
  /** SQL for how many jobs its own records call successful, out of those submitted. */
  successesSql(submitted: number): string
  /** The schema of its agent_states and state_transitions. */
  stateSchema: string
  /** Values for the columns that its agent_states has beyond the peers'. */
  stateColumns: Record<string, string>
}
