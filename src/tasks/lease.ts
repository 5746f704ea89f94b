import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { FaultLog } from '../base/log.ts'
import { Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import { findTask } from './read.ts'
import { type Task, taskColumns } from './task.ts'

const longestRestMs = 5000
const shortestRestMs = 100

export async function claimTask(database: Database, caller: Caller, seconds: number): Promise<Task | undefined> {
  if (caller.hasLeft?.()) return undefined
  const [found] = await database.asEngine(sql<Task & { has_model: boolean }>`
    select model is not null as has_model, task.* from acta.agents agent left join lateral (
      with claimed as (select * from acta.claim_tasks(agent.tenant_id, agent.agent_id, (model is null)::integer, ${seconds * 1000}))
      select ${taskColumns} from claimed
    ) task on true
    where agent.tenant_id = ${caller.tenant_id} and agent.agent_id = ${caller.agent_id}`)
  if (!found) return undefined
  const { has_model, ...task } = found
  if (has_model) throw new ActaError('forbidden', 'This agent has a model, so only workers claim its tasks.')
  if (!task.task_id) return undefined
  if (!caller.hasLeft?.()) return task
  // Nobody will hear of this claim, so it is undone, and its number can be given again.
  await database.asEngine(sql`
    update acta.tasks
    set status = 'pending', leased = false, due_at = clock_timestamp(), attempts = attempts - 1,
      started_at = case when attempts > 1 then started_at end
    where tenant_id = ${caller.tenant_id} and task_id = ${task.task_id} and leased and attempts = ${task.attempt}
    returning acta.announce_task(tenant_id, 'agent ' || assignee_id)`)
  return undefined
}

export async function findOwnTask(database: Database, caller: Caller, id: string): Promise<Task> {
  const task = await findTask(database, caller, id)
  if (task.assignee_id !== caller.agent_id) throw new ActaError('forbidden', "Only a task's assignee can do this.")
  return task
}

export async function renewTask(
  database: Database,
  caller: Caller,
  { id, attempt, lease_seconds }: { id: string; attempt?: number; lease_seconds: number },
): Promise<Task> {
  await findOwnTask(database, caller, id)
  const [renewed] = await database.asEngine(sql<Task>`
    with renewed as (
      update acta.tasks set due_at = clock_timestamp() + ${lease_seconds} * interval '1 s'
      where tenant_id = ${caller.tenant_id} and task_id = ${id} and leased and acta.holds_task(attempts, ${attempt ?? null})
      returning *)
    select ${taskColumns} from renewed, acta.require_flush()`)
  if (!renewed) throw leaseLost(await findTask(database, caller, id))
  return renewed
}

export function leaseLost({ finished_at, status }: Task): ActaError {
  if (finished_at) return new ActaError('task_finished', `The task has finished: its status is ${status}.`)
  return new ActaError('lease_lost', "The lease has ended, or `attempt` is not that of the task's latest claim.")
}

/** Any number of processes can run one. */
export function leaseExpirer(database: Database, faults: FaultLog): Loop {
  return new Loop(async () => {
    try {
      const [next] = await database.asEngine(sql<{ ms: number | null }>`select acta.expire_tasks() as ms`)
      return Math.min(Math.max(next?.ms ?? longestRestMs, shortestRestMs), longestRestMs)
    } catch (error) {
      faults.report('Could not return tasks whose leases have expired', error)
      return longestRestMs
    }
  })
}
