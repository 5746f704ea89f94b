import { setTimeout as sleep } from 'node:timers/promises'
import type { Path } from '../actions/yaml/fault.ts'
import type { InputIssue } from '../base/errors.ts'
import { checkActionNames, checkCallNames } from './check-names.ts'
import { judge, type Outcome } from './judge.ts'
import type { Stage } from './stage.ts'
import type { EvalTask, Suite } from './suite.ts'
import type { WatchedModels } from './watched-models.ts'

export type Verdict = { faults: string[] } | { error: string }
type Ending = Pick<Outcome, 'status' | 'result' | 'error'>

interface Standing extends Ending {
  executing: boolean
  thinking: boolean
  waiting: { id: string; action: string }[]
}

const pollMs = 25

/** One statement, so that work passing from a task to an execution is seen in one of them. */
const standingSql = `
  select status, result, error,
    exists (select from acta.execution_queue
      where status <> 'awaiting_approval' and (ready_at is null or ready_at <= now() or attempts > 0)) as executing,
    exists (
      select from acta.tasks where finished_at is null and not awaits_subtasks and not exists (
        select from acta.execution_queue where execution_id = awaited_execution and status = 'awaiting_approval')) as thinking,
    (select coalesce(jsonb_agg(jsonb_build_object('id', execution_id, 'action', action) order by execution_id), '[]')
     from acta.execution_queue where status = 'awaiting_approval') as waiting
  from acta.tasks where task_id = $1`

export async function runTrial(
  suite: Suite,
  index: number,
  stage: Stage,
  models: WatchedModels,
  signal: AbortSignal,
): Promise<Verdict> {
  const task = suite.tasks[index] as EvalTask
  const actions = (await stage.query<{ name: string }>('select name from acta.actions')).map(({ name }) => name)
  checkActionNames(suite, actions)
  const taskId = await submit(suite, index, stage)
  const limit = AbortSignal.timeout(suite.timeout_seconds * 1000)
  let ending: Ending | undefined
  while (!ending && !models.error && !limit.aborted) {
    await sleep(pollMs)
    signal.throwIfAborted()
    ending = await advance(stage, task, taskId)
  }
  const error = models.error ?? models.trouble
  if (error || !ending) return { error: error ?? `It did not end within timeout_seconds (${suite.timeout_seconds}).` }

  checkCallNames(suite, index, actions, models.offered)
  const rows: unknown[][] = []
  for (const [at, { sql }] of task.expect.data.entries()) {
    const found = await rowsOf(stage, sql).catch((error: Error) => {
      throw suite.faultAt(['tasks', index, 'expect', 'data', at, 'sql'], error.message)
    })
    rows.push(found)
  }
  return { faults: judge(task.expect, { ...ending, calls: models.calls, rows }) }
}

async function submit(suite: Suite, index: number, stage: Stage): Promise<string> {
  type Body = { task_id: string; detail: string; errors?: InputIssue[] }
  async function send(place: Path, method: string, path: string, fields: object): Promise<Body> {
    const { ok, body } = await stage.request<Body>(method, path, fields)
    if (ok) return body
    const [issue] = body.errors ?? []
    throw suite.faultAt([...place, ...(issue?.path.match(/[^.[\]/]+/g) ?? [])], issue?.message ?? body.detail)
  }
  for (const [id, agent] of Object.entries(suite.agents)) await send(['agents', id], 'PUT', `/agents/${id}`, agent)
  const { name, agent, setup, approvals, expect, ...fields } = suite.tasks[index] as EvalTask
  return (await send(['tasks', index], 'POST', '/tasks', { ...fields, assignee_id: agent })).task_id
}

/** Decides the approvals that the file decides, and gives the ending once nothing more will happen unaided. */
async function advance(stage: Stage, { approvals }: EvalTask, taskId: string): Promise<Ending | undefined> {
  const [{ executing, thinking, waiting, ...task }] = (await stage.query<Standing>(standingSql, [taskId])) as [Standing]
  const request = waiting.find(({ action }) => Object.hasOwn(approvals, action))
  if (request) await stage.request('POST', `/executions/${request.id}/${approvals[request.action]}`, {})
  if (request || executing || thinking) return undefined
  if (task.status !== 'pending' && task.status !== 'in_progress') return task
  return waiting.length > 0 ? { ...task, status: 'awaiting_approval' } : undefined
}

/** As JSON, where every number keeps its digits. */
async function rowsOf(stage: Stage, sql: string): Promise<unknown[]> {
  const query = `
    select fields, (select name from json_object_keys(fields) name group by name having count(*) > 1 limit 1) as repeated
    from (select row_to_json(found.*) as fields from (${sql.replace(/[\s;]+$/, '')}\n) found) listed`
  return (await stage.query<{ fields: unknown; repeated: string | null }>(query)).map(({ fields, repeated }) => {
    // An object keeps only the last of them, so the others would go unchecked.
    if (repeated) throw new Error(`Two columns are named "${repeated}". Give each a name of its own.`)
    return fields
  })
}
