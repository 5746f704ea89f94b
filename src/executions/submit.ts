import { type Channel, channel } from 'node:diagnostics_channel'
import { setImmediate } from 'node:timers/promises'
import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import { stringifyJson } from '../base/json.ts'
import type { Database } from '../db/database.ts'
import { isUnavailable } from '../db/faults.ts'
import type { Gate, Verdict } from './gate.ts'
import type { NewExecution } from './prepare.ts'

export interface Submitted {
  execution_id: string
  created_at: string
  verdict: Verdict
  retry_after: number | null
}

export interface Acceptance {
  execution_id: string
  /** 32 hex digits. */
  trace_id: string
  parent_id: string | undefined
}

/** Carries an `Acceptance`, in the asynchronous context of the request that asked for it. */
export const acceptanceChannel: Channel = channel('acta:acceptance')

interface Request {
  json: string
  gate: Gate | undefined
  resolve(submitted: Submitted): void
  reject(error: unknown): void
}

const mergeLimit = { requests: 500, characters: 8_000_000 }
const waitingLimit = { requests: 20_000, characters: 64_000_000 }
/** A larger input would use up a group's time budget. */
const largeCharacters = 64_000

/** Merges concurrent requests into one transaction. There is no timer: a merge leaves when the last has returned. */
export class Submitter {
  readonly #database: Database
  #waiting: Request[] = []
  #waitingCharacters = 0
  #flushing = false

  constructor(database: Database) {
    this.#database = database
  }

  /** Resolves once the execution is on disk. */
  submit(execution: NewExecution, gate: Gate | undefined): Promise<Submitted> {
    if (this.#waiting.length >= waitingLimit.requests || this.#waitingCharacters >= waitingLimit.characters) {
      throw new ActaError('unavailable', 'Requests are arriving faster than the database takes them.')
    }
    let json = stringifyJson(execution)
    if (json.length > largeCharacters) json = `${json.slice(0, -1)},"alone":true}`
    const submitting = new Promise<Submitted>((resolve, reject) => {
      this.#waiting.push({ json, gate, resolve, reject })
      this.#waitingCharacters += json.length
      if (!this.#flushing) void this.#flush()
    })
    if (!acceptanceChannel.hasSubscribers) return submitting
    return submitting.then((submitted) => {
      if (submitted.verdict === 'accepted') announce(execution, submitted)
      return submitted
    })
  }

  async #flush(): Promise<void> {
    this.#flushing = true
    while (this.#waiting.length > 0) {
      // Lets in the requests that have already reached this turn of the event loop.
      await setImmediate()
      await this.#send(this.#takeMerge())
    }
    this.#flushing = false
  }

  #takeMerge(): Request[] {
    let count = 0
    let characters = 0
    for (const { json } of this.#waiting) {
      if (count === mergeLimit.requests || characters >= mergeLimit.characters) break
      count++
      characters += json.length
    }
    this.#waitingCharacters -= characters
    return this.#waiting.splice(0, count)
  }

  async #send(merge: Request[]): Promise<void> {
    const items = `[${merge.map(({ json }) => json).join()}]`
    try {
      const rows = await this.#database.asEngine(
        sql<Submitted>`select * from acta.submit(${items}, ${numberedGates(merge)})`,
      )
      for (const [index, request] of merge.entries()) request.resolve(rows[index] as Submitted)
    } catch (error) {
      if (merge.length === 1 || isUnavailable(error)) for (const request of merge) request.reject(error)
      // One bad request must not fail its neighbours.
      else for (const request of merge) await this.#send([request])
    }
  }
}

/** A batch is not merged with other requests, since it is accepted whole or not at all. */
export async function submitTogether(
  database: Database,
  calls: { row: NewExecution; gate: Gate | undefined }[],
  together: 'atomic' | 'saga',
  mayAccept: boolean,
): Promise<Submitted[]> {
  const items = stringifyJson(calls.map(({ row }) => row))
  const answers = await database.asEngine(
    sql<Submitted>`select * from acta.submit_together(${items}, ${numberedGates(calls)}, ${together}, ${mayAccept})`,
  )
  if (mayAccept && answers.every(({ verdict }) => verdict === 'accepted')) {
    for (const [index, { row }] of calls.entries()) announce(row, answers[index] as Submitted)
  }
  return answers
}

function announce({ trace_id, parent_id }: NewExecution, { execution_id }: Submitted): void {
  const acceptance: Acceptance = { execution_id, trace_id: (trace_id ?? execution_id).replaceAll('-', ''), parent_id }
  acceptanceChannel.publish(acceptance)
}

function numberedGates(requests: { gate: Gate | undefined }[]): string {
  return JSON.stringify(requests.flatMap(({ gate }, index) => (gate ? { ...gate, n: index + 1 } : [])))
}
