import { sql } from 'kysely'
import { counted } from '../../base/counted.ts'
import type { Database } from '../../db/database.ts'
import { type Finding, ok } from './finding.ts'

/** A worker that has the agent's providers, and room, claims a task well within this. */
const overdueSeconds = 10

export async function checkTasks(database: Database): Promise<Finding> {
  const rows = await database.asEngine(sql<{ agent: string; models: string; count: number }>`
    select format('%s of %s', agent_id, agent.tenant_id) as agent, concat_ws(' and ', model, large_model) as models,
      count(*)::integer
    from acta.agents agent join acta.tasks task on task.tenant_id = agent.tenant_id and assignee_id = agent_id
    where model is not null and not leased and not paused and due_at < now() - make_interval(secs => ${overdueSeconds})
    group by 1, 2 order by 1`)
  if (rows.length === 0) return ok("No model's task waits for a worker.")
  return {
    status: 'warn',
    message: "No worker has taken some models' tasks.",
    details: rows.map(({ agent, models, count }) => `${agent}: ${counted(count, 'task')} for ${models}.`),
    fix: "Start a worker with each provider's key or base URL, such as ACTA_OPENAI_API_KEY. If one has them, it is full: add another.",
  }
}
