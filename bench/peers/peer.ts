import type { Charge, WorkloadName } from '../workloads.ts'
import type { ChargeFunction } from './charge-function.ts'
import type { PeerName, Settings } from './settings.ts'

/** What the harness asks of a peer's process. */
export type PeerTask = { peer: PeerName; url: string } & (
  | { role: 'enqueue'; workload: WorkloadName; count: number }
  | { role: 'drain' | 'serve'; workload: WorkloadName; settings: Settings }
)

/** The ledger row's id, or null for a refusal. */
export type Outcome = string | null

export interface StartOptions {
  url: string
  role: 'drain' | 'serve'
  settings: Settings
  chargeFunction: ChargeFunction
}

export interface RunningPeer {
  /** Resolves once the effect is committed. */
  execute(charge: Charge): Promise<Outcome>
  /** Resolves once finished jobs are recorded as such. */
  stop(): Promise<void>
}

export interface Peer {
  /** Creates the peer's tables if need be, and adds the jobs without running them. */
  enqueue(url: string, charges: Charge[]): Promise<void>
  /** Starts the workers in this process. */
  start(options: StartOptions): Promise<RunningPeer>
}
