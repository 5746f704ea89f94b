import { setTimeout as sleep } from 'node:timers/promises'
import { parseJson } from '../base/json.ts'
import type { Database } from '../db/database.ts'
import { backoffMs } from '../db/lease.ts'
import { type Searcher, searchMemories } from '../memory/search/search.ts'
import { type ChatModels, type ChatReply, type ChatRequest, ModelFailure } from '../models/chat.ts'
import { readAnswer } from './answer.ts'
import { type Calls, callerFor, notRun } from './calls.ts'
import { type ClaimedTask, readTurns } from './claim.ts'
import { buildContext } from './context/build-context.ts'
import { sizeOf } from './context/shorten-history.ts'
import type { Journal, Park, Standing, Write } from './journal.ts'
import { HandBack, LeaseLost, overBudget, TaskFailure } from './stops.ts'
import { failedSteps, type ModelTurn, openCalls, repeatsOf, stepsIn, type Turn } from './turns.ts'

export interface RunParts {
  database: Database
  models: ChatModels
  journal: Journal
  calls: Calls
  searcher: Searcher
}

const repeats = { pointOut: 3, stop: 5 }
const failuresBeforeLarge = { easy: 3, normal: 2, hard: 0 }
const mostProviderFailures = 8
const mostShortenings = 8
const mostCallsPerReply = 128
const recall = { limit: 5, everyMs: 30_000, queryCharacters: 2000 }
const longestTimerMs = 2 ** 31 - 1

/** One worker's turn at one task: from what is stored, until the task ends or is parked. */
export class TaskRun {
  readonly #task: ClaimedTask
  readonly #parts: RunParts
  readonly #stopping = new AbortController()
  #deadline: NodeJS.Timeout | undefined
  #memories: { items: unknown[]; staleAt: number } | undefined
  #maxCharacters = 600_000
  #retryAt = 0
  #failures = { transient: 0, too_long: 0 }

  constructor(task: ClaimedTask, parts: RunParts) {
    this.#task = task
    this.#parts = parts
    if (!task.has_memories) this.#memories = { items: [], staleAt: performance.now() + recall.everyMs }
  }

  abort(reason: Error): void {
    this.#stopping.abort(reason)
  }

  async work(): Promise<void> {
    const { signal } = this.#stopping
    try {
      const park = await this.#advance().catch((error: unknown): Park | undefined => {
        const cause = signal.aborted ? signal.reason : error
        // The next worker owes the provider what is left of its Retry-After.
        const ms = this.#retryAt - performance.now()
        if (cause instanceof HandBack) return ms > 0 ? { ms } : {}
        throw cause
      })
      if (park) await this.#write({ park })
    } catch (error) {
      if (error instanceof TaskFailure) await this.#parts.journal.fail(this.#task, error)
      else if (!(error instanceof LeaseLost)) throw error
    } finally {
      clearTimeout(this.#deadline)
    }
  }

  /** Returns what to wait for, or nothing once the task is complete. */
  async #advance(): Promise<Park | undefined> {
    const task = this.#task
    if (task.attempt > 1) task.turns = await readTurns(this.#parts.database, task)
    let park = openCalls(task.turns).length > 0 ? await this.#runCalls(await this.#write({}), true) : undefined
    while (!park) {
      this.#stopIfOver()
      const standing = await this.#write({ begin: stepsIn(task.turns) + 1 })
      const { verdict, paused, messages } = standing
      if (paused) return {}
      if (verdict === 'interrupted') {
        const turns = messages.map(
          ({ n, author_id, text }): Turn => ({ role: 'user', text: `Message from ${author_id}: ${text}`, heard: n }),
        )
        await this.#write({ turns })
        continue
      }
      if (verdict !== 'done' && verdict !== 'open_subtasks') throw overBudget(verdict)
      const reply = await this.#ask(standing)
      if (!reply) continue
      const stored = await this.#store(reply)
      if (stored === 'completed') return undefined
      park = await this.#runCalls(stored, false)
    }
    return park
  }

  async #write(write: Write): Promise<Standing> {
    const standing = await this.#parts.journal.write(this.#task, write)
    const ms = (standing.left.seconds ?? Number.POSITIVE_INFINITY) * 1000
    if (!this.#deadline && ms < longestTimerMs) {
      this.#deadline = setTimeout(() => this.abort(overBudget('time_budget_exceeded')), Math.max(ms, 0))
    }
    return standing
  }

  /** Goes by what is stored, so a crash after the last result changes nothing. */
  #stopIfOver(): void {
    const { turns } = this.#task
    const last = turns.at(-1)
    if (last?.role === 'assistant' && last.refused)
      throw new TaskFailure('model_refused', 'The model refused to go on.')
    if (last?.role === 'tool' && last.name === 'acta_give_up' && !last.is_error) {
      throw new TaskFailure('gave_up', (parseJson(last.text) as { reason: string }).reason)
    }
    if (last?.role === 'tool' && repeatsOf(turns, last.fingerprint) >= repeats.stop) {
      throw new TaskFailure('repeated_call', `The model made one call ${repeats.stop} times with the same result.`)
    }
    this.#stopping.signal.throwIfAborted()
  }

  /** Gives nothing if the step must be begun again. */
  async #ask(standing: Standing): Promise<(ChatReply & { model: string }) | undefined> {
    const { models, calls } = this.#parts
    const { agent, left } = standing
    const task = this.#task
    const needsLarge = failedSteps(task.turns) >= failuresBeforeLarge[task.difficulty]
    const model = agent.model && ((needsLarge && agent.large_model) || agent.model)
    if (!model || !models.providers.some((provider) => model.startsWith(`${provider}:`))) throw new HandBack()
    const [tools, memories] = await Promise.all([
      calls.list(task, standing, this.#stopping.signal),
      this.#recall(standing),
    ])
    const context = buildContext({
      ...task,
      system_prompt: agent.system_prompt,
      memories,
      history: task.turns,
      budget: { ...left, steps: (left.steps ?? 0) + 1 },
      maxCharacters: this.#maxCharacters,
    })
    try {
      const reply = await models.ask({ ...context, model, tools, signal: this.#stopping.signal })
      this.#failures = { transient: 0, too_long: 0 }
      const unknown = reply.calls.map(({ name }) => name).filter((name) => !tools.some((tool) => tool.name === name))
      return { ...reply, model, ...(unknown.length > 0 && { unknown_tools: unknown.slice(0, mostCallsPerReply) }) }
    } catch (error) {
      if (!(error instanceof ModelFailure)) throw error
      await this.#recover(error, context)
      return undefined
    }
  }

  async #recover(failure: ModelFailure, sent: Pick<ChatRequest, 'system' | 'messages'>): Promise<void> {
    const { kind, message, retryAfterMs } = failure
    if (kind === 'permanent') throw new TaskFailure('model_error', message)
    const count = ++this.#failures[kind]
    if (kind === 'too_long') {
      const size = sent.system.length + sizeOf(sent.messages)
      if (size > this.#maxCharacters || count > mostShortenings) throw new TaskFailure('context_too_long', message)
      this.#maxCharacters = Math.floor(size * 0.6)
    } else {
      if (count > mostProviderFailures) throw new TaskFailure('model_unavailable', message)
      this.#retryAt = performance.now() + retryAfterMs
      const ms = Math.max(retryAfterMs, backoffMs(count, 250 * count))
      await sleep(ms, undefined, { signal: this.#stopping.signal })
    }
  }

  async #recall({ agent }: Standing): Promise<unknown[]> {
    if (!this.#memories || performance.now() > this.#memories.staleAt) {
      const search = { query: this.#task.goal.slice(0, recall.queryCharacters), limit: recall.limit }
      const hits = await searchMemories(this.#parts.searcher, callerFor(this.#task, agent), search)
      const items = hits.map(({ content, agent_id, created_at }) => ({ author: agent_id, created_at, content }))
      this.#memories = { items, staleAt: performance.now() + recall.everyMs }
    }
    return this.#memories.items
  }

  /** Nothing that a reply asks for runs before this has stored it. */
  async #store(reply: ChatReply & { model: string }): Promise<Standing | 'completed'> {
    const { finish, ...fields } = reply
    const turn: ModelTurn = { role: 'assistant', ...fields, calls: reply.calls.slice(0, mostCallsPerReply) }
    if (finish === 'refused') return this.#write({ turns: [{ ...turn, calls: [], refused: true }] })
    if (reply.calls.length > 0) {
      const isWhole = finish !== 'cut_off' && reply.calls.length <= mostCallsPerReply
      const refusals = isWhole ? [] : turn.calls.map((call) => notRun(call, 'your reply was too long'))
      return this.#write({ turns: [turn, ...refusals] })
    }
    const object = (text: string): Promise<Standing> => this.#write({ turns: [turn, { role: 'user', text }] })
    const answer = await readAnswer(this.#task, reply)
    if ('objection' in answer) return object(answer.objection)
    const standing = await this.#write({ turns: [turn], ...answer })
    if (standing.verdict === 'done') return 'completed'
    if (standing.verdict !== 'open_subtasks') return standing
    return object('Some of your subtasks are still open. Call acta_wait_for_subtasks before you answer.')
  }

  /** Runs the last reply's open calls in order. If `resumed`, the first of them may have been made already. */
  async #runCalls(first: Standing, resumed: boolean): Promise<Park | undefined> {
    const task = this.#task
    const { signal } = this.#stopping
    let standing = first
    for (const [position, [index, call]] of openCalls(task.turns).entries()) {
      this.#stopIfOver()
      if ((standing.left.seconds ?? 1) <= 0) throw overBudget('time_budget_exceeded')
      if (standing.paused) return {}
      const key = `task ${task.id} step ${stepsIn(task.turns)} call ${index}`
      const turn = await this.#parts.calls.run(call, {
        task,
        standing,
        key,
        resumed: resumed && position === 0,
        signal,
      })
      if ('park' in turn) return turn.park
      if (repeatsOf([...task.turns, turn], turn.fingerprint) >= repeats.pointOut) {
        turn.text +=
          '\n\nYou have repeated this call with the same result. Do something else, or the task will be stopped.'
      }
      standing = await this.#write({ turns: [turn] })
    }
    return undefined
  }
}
