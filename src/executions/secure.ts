import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import { Merger } from '../db/merger.ts'
import { type Execution, isFinal } from './execution.ts'

/** A wait that lasts longer is secured meanwhile, so that an outage cannot leave it with nothing to answer. */
const unsecuredMs = 100
/** Waits are secured on a common beat, so that they share a flush. */
const beatMs = 50

/**
 * A call that waits is stored without waiting for the disk, since its outcome's flush covers both. So before any answer
 * calls an unfinished execution accepted, this makes sure that it is on disk.
 */
export class Securer {
  readonly #merger: Merger<{ json: string }, { stored: boolean }>

  constructor(database: Database) {
    this.#merger = new Merger({
      subject: 'Requests',
      mergeLimit: { rows: 1000, characters: Infinity },
      waitingLimit: { rows: Infinity, characters: Infinity },
      run: (wanted) =>
        database.asEngine(sql<{ stored: boolean }>`
          select (
            select true from acta.action_executions
            where tenant_id = wanted ->> 0 and execution_id = (wanted ->> 1)::uuid) is true as stored
          from acta.flush_earlier(),
            jsonb_array_elements(${`[${wanted.map(({ json }) => json).join()}]`}) with ordinality list (wanted, n)
          order by n`),
    })
  }

  /** Throws if a crash has lost the execution, or if the database cannot say. */
  async secure(tenantId: string, execution: Execution): Promise<void> {
    if (!isFinal(execution.status)) await this.flush(tenantId, execution.execution_id)
  }

  /** As `secure`, whatever the status. It covers all that has committed so far. */
  async flush(tenantId: string, executionId: string): Promise<void> {
    const { stored } = await this.#merger.add({ json: JSON.stringify([tenantId, executionId]) })
    if (!stored) throw new ActaError('unavailable', 'The database restarted before it stored this call. Send it again.')
  }

  /** Gives what `waiting` gives, once that is safe to report. */
  async during(tenantId: string, execution: Execution, waiting: Promise<Execution>): Promise<Execution> {
    let timer: NodeJS.Timeout | undefined
    const latest = await new Promise<Execution>((resolve, reject) => {
      timer = setTimeout(resolve, unsecuredMs - (Date.now() % beatMs), execution)
      waiting.then(resolve, reject)
    })
    clearTimeout(timer)
    if (isFinal(latest.status)) return latest
    try {
      await this.secure(tenantId, latest)
    } catch (error) {
      if (error instanceof ActaError) throw error
      // The database may be back before the wait is over.
      await this.secure(tenantId, await waiting)
    }
    return waiting
  }
}
