import { sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import type { FaultLog } from '../base/log.ts'
import { chore, type Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'
import { sqlState } from '../db/faults.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { readProject } from '../projects/projects.ts'
import { writeTimeoutMs } from './store.ts'

const restMs = 600_000

const ruleSchema = z.object({
  unread_days: z.int().min(1).max(36_500).nullable().describe('Null turns forgetting off.'),
  below_importance: z.number().min(0).max(1).default(0.5),
})
type Rule = z.output<typeof ruleSchema>

export function forgettingOperations(database: Database): Operation[] {
  const common = { tag: 'Memory', output: ruleSchema }
  const path = '/projects/:id/forgetting'
  const refusal = (): ActaError =>
    new ActaError('forbidden', "Only a project's owner or an admin sets what it forgets.")
  return [
    operation({
      ...common,
      name: 'get_forgetting',
      summary: "Read a project's rule for archiving unread memories",
      scopes: ['execute', 'read'],
      input: z.object({ id: z.guid() }),
      http: { method: 'GET', path },
      async run({ id }, caller) {
        await readProject(database, caller, id)
        const [rule] = await database.asAgent(
          caller,
          sql<Rule>`select unread_days, below_importance from acta.forgetting_rules where project_id = ${id}`,
        )
        return rule ?? ruleSchema.parse({ unread_days: null })
      },
    }),
    operation({
      ...common,
      name: 'set_forgetting',
      summary: "Set a project's rule for archiving unread memories",
      scopes: ['execute'],
      input: z.strictObject({ id: z.guid(), ...ruleSchema.shape }),
      http: { method: 'PUT', path, body: '*' },
      async run({ id, ...rule }, caller) {
        await readProject(database, caller, id)
        const write = sql`
          insert into acta.forgetting_rules (tenant_id, project_id, set_by, unread_days, below_importance)
          select ${caller.tenant_id}, ${id}, ${caller.agent_id}, ${rule.unread_days}, ${rule.below_importance} from acta.require_flush()
          on conflict (tenant_id, project_id) do update set set_by = excluded.set_by, unread_days = excluded.unread_days,
            below_importance = excluded.below_importance, next_pass_at = now()`
        await database.asAgent(caller, write).catch((error: unknown) => {
          throw sqlState(error) === '42501' ? refusal() : error
        })
        return rule
      },
    }),
  ]
}

export function forgetter(database: Database, faults: FaultLog): Loop {
  return chore(faults, 'Could not archive unread memories', restMs, async () => {
    const pass = sql<{ due: boolean }>`select acta.forget_memories() as due`
    const [result] = await database.asEngine(pass, { timeoutMs: writeTimeoutMs })
    return result?.due
  })
}
