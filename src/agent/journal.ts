import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'kysely'
import { Marks } from '../actions/schema/marks.ts'
import { stringifyJson } from '../base/json.ts'
import type { Database } from '../db/database.ts'
import { Merger } from '../db/merger.ts'
import type { Caller } from '../identity/caller.ts'
import { type ClaimedTask, leaseOf } from './claim.ts'
import { eventsFor, unusedReply } from './events.ts'
import { type BudgetCode, LeaseLost, type TaskFailure } from './stops.ts'
import { lastHeard, type Turn } from './turns.ts'

/** What a task gives up its lease to wait for. With nothing, any worker may take it at once. */
export interface Park {
  execution_id?: string
  subtasks?: true
  ms?: number
}

/** With no field, it only reads. */
export interface Write {
  /** Counts this step against the budgets, once. */
  begin?: number
  turns?: Turn[]
  /** Completes the task. */
  result?: unknown
  park?: Park
}

export interface Agent extends Pick<Caller, 'claims' | 'rate_limit' | 'backlog_limit'> {
  model: string | null
  large_model: string | null
  system_prompt: string | null
  actions: string[]
  tools: string[]
}

/** How things stand after a write. */
export interface Standing {
  /** A pause or an unheard message interrupts the beginning of a step, and the storing of a reply. */
  verdict: 'done' | 'interrupted' | 'open_subtasks' | BudgetCode
  paused: boolean
  messages: { n: number; author_id: string; text: string }[]
  left: { steps: number | null; tokens: number | null; seconds: number | null; depth: number | null }
  agent: Agent
}

type Answer = Standing | { verdict: 'busy' } | { verdict: 'lost' }

interface Request {
  json: string
  task: ClaimedTask
  write: Write
}

const busyMs = 10

/** Every write of the loop. Each is fenced by the task's attempt, and concurrent ones share a transaction. */
export class Journal {
  readonly #database: Database
  readonly #isAction: (name: string) => boolean
  readonly #merger = new Merger<Request, Answer>({
    subject: 'Steps',
    mergeLimit: { rows: 100, characters: 1_000_000 },
    // Each task has one write at a time, so the number of tasks bounds what waits.
    waitingLimit: { rows: Number.POSITIVE_INFINITY, characters: Number.POSITIVE_INFINITY },
    run: (requests) => this.#send(requests),
  })

  constructor(database: Database, isAction: (name: string) => boolean) {
    this.#database = database
    this.#isAction = isAction
  }

  /** Adds the turns to the task's once they are stored. Throws `LeaseLost`. */
  async write(task: ClaimedTask, write: Write): Promise<Standing> {
    const json = stringifyJson(write)
    while (true) {
      const answer = await this.#merger.add({ json, task, write })
      if (answer.verdict === 'lost') throw new LeaseLost()
      if (answer.verdict === 'done') task.turns.push(...(write.turns ?? []))
      if (answer.verdict !== 'busy') return answer
      await sleep(busyMs * (1 + Math.random()))
    }
  }

  /** Not merged, since it may have to wait for executions to stop. */
  async fail({ tenant_id, id, attempt }: ClaimedTask, { code, message }: TaskFailure): Promise<void> {
    await this.#database.asEngine(
      sql`select acta.finish_task(${tenant_id}, ${id}, ${attempt}, 'failed', null, ${JSON.stringify({ code, message })}, true)`,
      { timeoutMs: 30_000 },
    )
  }

  async #send(requests: Request[]): Promise<Answer[]> {
    const marks = requests.some(({ write }) => write.turns) ? await Marks.read(this.#database) : undefined
    const writes = requests.map(({ task, write }) => {
      const reply = write.turns?.find((turn) => turn.role === 'assistant')
      return {
        ...write,
        ...leaseOf(task),
        root_id: task.root_id,
        after: task.turns.length,
        heard: lastHeard([...task.turns, ...(write.turns ?? [])]),
        ...(marks && write.turns && { events: eventsFor(task, write.turns, marks, this.#isAction) }),
        ...(reply && { tokens: reply.input_tokens + reply.output_tokens, unused: [unusedReply(task, reply)] }),
      }
    })
    const rows = await this.#database.asEngine(
      sql<{ answer: Answer }>`select answer from acta.advance_tasks(${stringifyJson(writes)}) answer`,
      { timeoutMs: 30_000 },
    )
    return rows.map(({ answer }) => answer)
  }
}
