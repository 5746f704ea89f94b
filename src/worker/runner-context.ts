import type { FaultLog } from '../base/log.ts'
import type { Database } from '../db/database.ts'
import type { Leases } from './lease.ts'
import type { SlowActions } from './slow-actions.ts'

/** What the runners share. */
export interface RunnerContext {
  database: Database
  leases: Leases
  slow: SlowActions
  faults: FaultLog
  onFinished(count: number): void
  onConnectionFault(): void
}
