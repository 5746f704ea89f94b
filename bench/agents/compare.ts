import { setTimeout as sleep } from 'node:timers/promises'
import { acta, actaContender } from '../contenders/acta.ts'
import type { Contender } from '../contenders/contender.ts'
import { openSession } from '../harness/databases.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import { type Endpoint, sendLoad } from '../harness/load.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'
import { runProgram, startService } from '../harness/processes.ts'
import { waitFor } from '../harness/wait-for.ts'
import { USERS } from '../workloads.ts'
import { replyMs, startModel, stepsPerTask } from './model.ts'

const tasks = 500
const mostRatio = 1.25
const mostMegabytes = 500
const probeEveryMs = 50

interface Round {
  ratio: number
  megabytes: number
  /** Latencies of ordinary executions. */
  alone: number[]
  meanwhile: number[]
}

/** Ordinary executions, one at a time. The pauses keep them from being a load of their own. */
async function probeUntil(endpoint: Endpoint, end: Promise<unknown>): Promise<number[]> {
  const ended = end.then(() => true)
  const latencies: number[] = []
  do {
    const bodies = [JSON.stringify({ user_id: USERS, amount: 1 })]
    latencies.push(...(await sendLoad({ endpoint, connections: 1, expectedStatus: 200, nextBody: () => bodies.pop() })))
  } while (!(await Promise.race([ended, sleep(probeEveryMs, false)])))
  return latencies
}

async function measure(fixtures: Fixtures, contender: Contender, options: Options): Promise<Round> {
  await using stack = new AsyncDisposableStack()
  const { url } = stack.use(await fixtures.copy(contender, 'http1', 0))
  const model = stack.use(await startModel())
  const session = stack.use(await openSession(url))
  const made = await runProgram(
    acta(url, ...'keys create --tenant bench --agent admin --scope admin --json'.split(' ')),
  )
  const { key } = JSON.parse(made) as { key: string }
  const api = stack.use(await startService(acta(url, 'api'), 'api ready'))
  const program = acta(url, 'worker')
  const env = { ...program.env, ACTA_OPENAI_BASE_URL: model.url, ACTA_OPENAI_API_KEY: 'bench' }
  const worker = stack.use(await startService({ ...program, env }, 'worker ready'))
  const at = (path: string): Endpoint => ({ url: new URL(path, api.url).href, key })

  const put = await fetch(at('/agents/clerk').url, {
    method: 'PUT',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'openai:bench', system_prompt: 'Charge users.', actions: ['charge'] }),
  })
  if (!put.ok) throw new Error(`The agent was refused: ${await put.text()}`)

  async function workTasks(): Promise<number> {
    const start = performance.now()
    let sent = 0
    const nextBody = (): string | undefined =>
      sent < tasks ? JSON.stringify({ assignee_id: 'clerk', goal: `Charge user ${++sent}` }) : undefined
    await sendLoad({ endpoint: at('/tasks'), connections: 64, expectedStatus: 201, nextBody })
    return waitFor('the tasks', { everyMs: 50, timeoutMs: 120_000 }, async () => {
      worker.assertRunning()
      const { open } = await session.row<{ open: boolean }>(
        `select exists (select from acta.tasks where status in ('pending', 'in_progress')) as open`,
      )
      return open ? undefined : performance.now() - start
    })
  }

  const execute = at('/actions/charge/execute?wait=20')
  await probeUntil(execute, sleep(options.warmup * 1000))
  const alone = await probeUntil(execute, sleep(options.seconds * 1000))
  const working = workTasks()
  const meanwhile = await probeUntil(execute, working)

  const { completed, effects } = await session.row<{ completed: number; effects: number }>(`
    select (select count(*)::integer from acta.tasks where status = 'completed') as completed,
      (select count(*)::integer from ledger where user_id <= ${tasks}) as effects`)
  if (completed !== tasks || effects !== tasks * (stepsPerTask - 1)) {
    throw new Error(`${completed} of ${tasks} tasks completed, with ${effects} effects.`)
  }
  const megabytes = (await worker.peakMegabytes()) ?? Number.NaN
  return { ratio: (await working) / (stepsPerTask * replyMs), megabytes, alone, meanwhile }
}

export async function compareAgents(fixtures: Fixtures, options: Options): Promise<void> {
  const contender = actaContender('acta, agents', 1)
  const rounds: Round[] = []
  while (rounds.length < options.rounds) rounds.push(await measure(fixtures, contender, options))

  const row = (title: string, read: (round: Round) => number | undefined, most?: number): string[] => {
    const figures = rounds.map((round) => read(round) ?? Number.NaN)
    const verdict = most ? `At most ${most}: ${Number(percentile(figures, 50)) <= most ? 'met' : 'missed'}` : ''
    return [title, ...[50, 0, 100].map((percent) => formatNumber(percentile(figures, percent))), verdict]
  }
  const rows = [
    row("Time / the model's own time", ({ ratio }) => ratio, mostRatio),
    row("The worker's peak memory, MB", ({ megabytes }) => megabytes, mostMegabytes),
    ...[50, 99].flatMap((percent) => [
      row(`An execution alone, p${percent} ms`, ({ alone }) => percentile(alone, percent)),
      row(`An execution meanwhile, p${percent} ms`, ({ meanwhile }) => percentile(meanwhile, percent)),
    ]),
  ]
  console.log(
    `\n${markdownTable([`${tasks} tasks of ${stepsPerTask} steps`, 'Median', 'Least', 'Most', 'Target'], rows)}`,
  )
}
