import { acta, actaContender } from '../contenders/acta.ts'
import type { Contender } from '../contenders/contender.ts'
import { type Charge, chargeAt, OPENING_BALANCE, USERS } from '../workloads.ts'
import { type Answer, Callers } from './callers.ts'
import { openSession, type Session } from './databases.ts'
import type { Fixtures } from './fixtures.ts'
import { runProgram, type Service } from './processes.ts'
import { waitFor } from './wait-for.ts'

interface ChargeOptions {
  wait?: number
  idempotencyKey?: string
  /** Replaces or adds to the next charge's fields. */
  input?: Record<string, number>
}

/** One API and one worker with their defaults, on a database of their own. */
export interface Deployment extends AsyncDisposable {
  contender: Contender
  api: Service
  worker: Service
  session: Session
  callers: Callers
  key: string
  /** Runs the `acta` command. */
  command(...args: string[]): Promise<string>
  /** Sends the next charge, and notes it if it is accepted. */
  charge(action: string, options?: ChargeOptions): Promise<Answer>
  /** Waits for an empty queue. Throws unless each accepted charge, and no other, took effect once. Returns how many. */
  countEffects(): Promise<number>
}

const contender = actaContender('acta, under strain', 1)

/** `project` is a folder whose actions replace the benchmark's own. */
export async function deploy(fixtures: Fixtures, project?: string, mostConnections?: number): Promise<Deployment> {
  await using stack = new AsyncDisposableStack()
  const { url } = stack.use(await fixtures.copy(contender, 'http64', 0))
  const command = (...args: string[]): Promise<string> => runProgram(acta(url, ...args))
  if (project) await command('deploy', project, '--prune')
  const session = stack.use(await openSession(url))
  const { endpoint, services } = await contender.startServer({ url, workload: 'http64', stack })
  const { api, worker } = Object.fromEntries(services) as Record<'api' | 'worker', Service>
  const key = endpoint.key as string
  const callers = stack.use(new Callers(endpoint.url, key, mostConnections))
  const owed = new Array<number>(USERS).fill(0)
  let sent = 0
  let accepted = 0

  async function charge(action: string, { wait, idempotencyKey, input }: ChargeOptions = {}): Promise<Answer> {
    const next: Charge = { ...chargeAt('http64', sent++), ...input }
    const path = `/actions/${action}/execute${wait ? `?wait=${wait}` : ''}`
    const answer = await callers.post({ path, body: JSON.stringify(next), idempotencyKey })
    if (answer.status < 300) {
      accepted++
      owed[next.user_id - 1] = (owed[next.user_id - 1] ?? 0) + next.amount
    }
    return answer
  }

  async function countEffects(): Promise<number> {
    await waitFor('the queue to empty', { everyMs: 200, timeoutMs: 300_000 }, async () => {
      worker.assertRunning()
      return (await session.row<{ done: boolean }>('select not exists (select from acta.execution_queue) as done')).done
    })
    const { rows, wrong } = await session.row<{ rows: number; wrong: number }>(
      `select sum(rows)::int as rows, count(*) filter (where balance <> $2 - owed or coalesce(booked, 0) <> owed)::int as wrong
       from users join unnest($1::int[]) with ordinality as sent (owed, id) using (id)
       left join (select user_id as id, sum(amount) as booked, count(*) as rows from ledger group by 1) ledger using (id)`,
      [owed, OPENING_BALANCE],
    )
    if (rows !== accepted || wrong > 0)
      throw new Error(`${accepted} charges were accepted, but the ledger has ${rows}, and ${wrong} users are wrong.`)
    return accepted
  }

  const owned = stack.move()
  const parts = { contender, api, worker, session, callers, key, command, charge, countEffects }
  return { ...parts, [Symbol.asyncDispose]: () => owned.disposeAsync() }
}
