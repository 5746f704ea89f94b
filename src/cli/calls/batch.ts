import { setTimeout } from 'node:timers/promises'
import type { Batch } from '../../executions/batch.ts'
import { CallFault } from './exit.ts'
import { ask, waitFor } from './server.ts'

export interface Call {
  action: string
  input: unknown
  idempotency_key: string
}

export type Answer = Batch['items'][number]

const passingRefusals = ['rate_limited', 'backlog_full', 'unavailable']
const mostIdleRounds = 10

/** Answers each call, in order. It waits out a limit, and throws if one does not lift. */
export async function sendBatch(calls: Call[], seconds: number): Promise<Answer[]> {
  const answers: Answer[] = []
  let open = calls.map((call, index) => ({ call, index }))
  let idleRounds = 0
  while (open.length > 0) {
    const round = await post(
      open.map(({ call }) => call),
      seconds,
    )
    for (const [at, { index }] of open.entries()) answers[index] = round[at] as Answer
    const again = open.filter(
      ({ index }) => answers[index]?.status === 'refused' && passingRefusals.includes(answers[index].error.code),
    )
    idleRounds = again.length === open.length ? idleRounds + 1 : 0
    open = again
    const error = open[0] && answers[open[0].index]?.error
    if (!error) break
    const pause = Number(error.retry_after ?? 1)
    if (idleRounds >= mostIdleRounds || pause > 60) throw new CallFault({ code: error.code, detail: error.message })
    await setTimeout(pause * 1000)
  }
  return answers
}

async function post(items: Call[], seconds: number): Promise<Answer[]> {
  const deadline = Date.now() + seconds * 1000
  try {
    const batch = await ask<Batch>('/executions', { body: { items }, query: { wait: Math.min(seconds, 3) } })
    const answers: Answer[] = []
    for (const answer of batch.items) {
      answers.push(answer.status === 'refused' ? answer : await waitFor(answer, deadline))
    }
    return answers
  } catch (error) {
    if (!(error instanceof CallFault) || !['invalid_input', 'body_too_large'].includes(error.problem.code)) throw error
    // One call can spoil the whole body, as by nesting too deep inside it. Halving finds which.
    const { code, detail: message } = error.problem
    if (items.length === 1) return items.map(({ action }) => ({ status: 'refused', action, error: { code, message } }))
    const half = items.length >> 1
    return [...(await post(items.slice(0, half), seconds)), ...(await post(items.slice(half), seconds))]
  }
}
