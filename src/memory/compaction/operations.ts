import { sql } from 'kysely'
import { z } from 'zod'
import type { Database } from '../../db/database.ts'
import { type Operation, operation } from '../../identity/operation.ts'
import { modelName } from '../../projects/agents.ts'
import { readProject } from '../../projects/projects.ts'

const settings = z.object({
  model: modelName.describe('The model that writes the summaries. Null turns compaction off.'),
  unread_days: z.int().min(0).max(36_500).default(30),
})
const ruleSchema = settings.extend({ last_error: z.string().nullable().describe('Why the latest pass failed.') })
type Rule = z.output<typeof ruleSchema>

export function compactionOperations(database: Database): Operation[] {
  const common = { tag: 'Memory', output: ruleSchema }
  const path = '/projects/:id/compaction'
  return [
    operation({
      ...common,
      name: 'get_compaction',
      summary: "Read a project's rule for summarising old memories",
      scopes: ['execute', 'read'],
      input: z.object({ id: z.guid() }),
      http: { method: 'GET', path },
      async run({ id }, caller) {
        await readProject(database, caller, id)
        const [rule] = await database.asAgent(
          caller,
          sql<Rule>`select model, unread_days, last_error from acta.compaction_rules where project_id = ${id}`,
        )
        return rule ?? ruleSchema.parse({ model: null, last_error: null })
      },
    }),
    operation({
      ...common,
      name: 'set_compaction',
      summary: "Set a project's rule for summarising old memories, and start a pass",
      scopes: ['admin'],
      input: z.strictObject({ id: z.guid(), ...settings.shape }),
      http: { method: 'PUT', path, body: '*' },
      async run({ id, ...rule }, caller) {
        await readProject(database, caller, id)
        await database.asAgent(
          caller,
          sql`
            insert into acta.compaction_rules (tenant_id, project_id, set_by, model, unread_days)
            select ${caller.tenant_id}, ${id}, ${caller.agent_id}, ${rule.model}, ${rule.unread_days} from acta.require_flush()
            on conflict (tenant_id, project_id) do update set set_by = excluded.set_by, model = excluded.model,
              unread_days = excluded.unread_days, next_pass_at = now(), lease = null, last_error = null
            returning pg_notify('acta_compaction', '')`,
        )
        return { ...rule, last_error: null }
      },
    }),
  ]
}
