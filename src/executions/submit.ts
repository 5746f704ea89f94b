import { type Channel, channel } from 'node:diagnostics_channel'
import { sql } from 'kysely'
import { stringifyJson } from '../base/json.ts'
import type { Database } from '../db/database.ts'
import { Merger } from '../db/merger.ts'
import type { Gate, Verdict } from './gate.ts'
import type { NewExecution } from './prepare.ts'
import { refuseFinishedTask } from './task-link.ts'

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
  waits: boolean
}

/** A larger input would use up a group's time budget. */
const largeCharacters = 64_000

/** Accepts concurrent requests in one transaction. */
export class Submitter {
  readonly #merger: Merger<Request, Submitted>
  /** Apart, so that other calls never wait for a task's lock. */
  readonly #taskMerger: Merger<Request, Submitted>

  constructor(database: Database) {
    this.#merger = mergerOf(500, (items, gates, flush) =>
      database.asEngine(sql<Submitted>`select * from acta.submit(${items}, ${gates}, null, ${flush})`),
    )
    this.#taskMerger = mergerOf(100, (items, gates) =>
      database
        .asEngine(sql<Submitted>`select * from acta.submit_for_tasks(${items}, ${gates}, null, true)`)
        .catch(refuseFinishedTask),
    )
  }

  /** Resolves once the execution is on disk, unless it has a `reply_to`: see `Securer`. */
  submit(execution: NewExecution, gate: Gate | undefined): Promise<Submitted> {
    let json = stringifyJson(execution)
    if (json.length > largeCharacters) json = `${json.slice(0, -1)},"alone":true}`
    const submitting = (execution.task_id ? this.#taskMerger : this.#merger).add({
      json,
      gate,
      waits: execution.reply_to !== undefined,
    })
    if (!acceptanceChannel.hasSubscribers) return submitting
    return submitting.then((submitted) => {
      if (submitted.verdict === 'accepted') announce(execution, submitted)
      return submitted
    })
  }
}

function mergerOf(
  rows: number,
  send: (items: string, gates: string, flush: boolean) => Promise<Submitted[]>,
): Merger<Request, Submitted> {
  return new Merger({
    subject: 'Requests',
    mergeLimit: { rows, characters: 8_000_000 },
    waitingLimit: { rows: 20_000, characters: 64_000_000 },
    run: (requests) =>
      send(
        `[${requests.map(({ json }) => json).join()}]`,
        numberedGates(requests),
        !requests.every(({ waits }) => waits),
      ),
  })
}

/** A batch is not merged with other requests, since it is accepted whole or not at all. */
export async function submitTogether(
  database: Database,
  calls: { row: NewExecution; gate: Gate | undefined }[],
  together: 'atomic' | 'saga',
  mayAccept: boolean,
): Promise<Submitted[]> {
  const items = stringifyJson(calls.map(({ row }) => row))
  const submit = sql.id('acta', calls[0]?.row.task_id ? 'submit_for_tasks' : 'submit_together')
  const answers = await database
    .asEngine(sql<Submitted>`select * from ${submit}(${items}, ${numberedGates(calls)}, ${together}, ${mayAccept})`)
    .catch(refuseFinishedTask)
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
