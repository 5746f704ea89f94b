import { sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { pageOf, pageSize, text, timestamp } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import { hasScope } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { namePattern } from '../identity/tenants.ts'

export const agentId: z.ZodString = z.string().regex(namePattern)

const agentSchema = z
  .object({
    agent_id: z.string(),
    role: z.string().nullable(),
    capabilities: z.array(z.string()),
    created_at: timestamp,
  })
  .meta({ id: 'Agent' })

type Agent = z.infer<typeof agentSchema>

const agentColumns = sql`agent_id, role, capabilities, ${isoTime('created_at')} as created_at`

/** Each field is a column of `acta.agents`. */
const profile = z.object({
  role: text.max(200).nullable().optional().describe('What the agent is for. Null clears it.'),
  capabilities: z.array(text.max(100)).max(100).optional().describe('Tags that others find it by.'),
})

export function agentOperations(database: Database): Operation[] {
  const common = { tag: 'Agents', scopes: ['execute', 'read'], output: agentSchema } as const
  return [
    operation({
      ...common,
      name: 'put_agent',
      summary: 'Describe an agent',
      description: 'Changes only the fields given. An agent describes itself; an admin describes or registers any.',
      scopes: ['execute'],
      input: profile.extend({ agent_id: agentId }),
      http: { method: 'PUT', path: '/agents/:agent_id', body: '*' },
      async run(input, caller) {
        const { agent_id } = input
        if (agent_id !== caller.agent_id && !hasScope(caller, 'admin')) {
          throw new ActaError('forbidden', 'It takes the admin scope to describe another agent.')
        }
        const given = profile.keyof().options.filter((field) => input[field] !== undefined)
        const columns = ['tenant_id', 'agent_id', ...given].map((column) => sql.ref(column))
        const values = [caller.tenant_id, agent_id, ...given.map((field) => input[field])]
        const changes = given.map((field) => sql`${sql.ref(field)} = excluded.${sql.ref(field)}`)
        const [agent] = await database.asAgent(
          caller,
          sql<Agent>`
            with put as (
              insert into acta.agents (${sql.join(columns)}) values (${sql.join(values)})
              on conflict (tenant_id, agent_id) do update
              set ${changes.length > 0 ? sql.join(changes) : sql`role = agents.role`}
              returning ${agentColumns})
            select put.* from put, acta.require_flush()`,
        )
        return agent as Agent
      },
    }),
    operation({
      ...common,
      name: 'get_agent',
      summary: 'Read an agent',
      input: z.object({ agent_id: agentId }),
      http: { method: 'GET', path: '/agents/:agent_id' },
      async run({ agent_id }, caller) {
        const query = sql<Agent>`select ${agentColumns} from acta.agents where agent_id = ${agent_id}`
        const [agent] = await database.asAgent(caller, query)
        if (!agent) throw new ActaError('not_found', `There is no agent "${agent_id}".`)
        return agent
      },
    }),
    operation({
      ...common,
      name: 'list_agents',
      tool: { effect: 'reads' },
      summary: 'Find agents by role, capability or text',
      input: z.object({
        role: text.optional(),
        capability: text.optional(),
        query: text.optional().describe("Text in the agent's id, role or capabilities, in any case."),
        limit: pageSize,
        cursor: text.optional(),
      }),
      output: pageOf(agentSchema),
      http: { method: 'GET', path: '/agents' },
      run({ role, capability, query, limit, cursor = '' }, caller) {
        const described = sql`concat_ws(' ', agent_id collate "default", role, array_to_string(capabilities, ' '))`
        const conditions = [
          sql`agent_id > ${cursor}`,
          role && sql`role = ${role}`,
          capability && sql`${capability} = any (capabilities)`,
          query && sql`strpos(lower(${described}), lower(${query})) > 0`,
        ].filter(Boolean)
        return readPage<Agent>(database, caller, {
          query: {
            limit: (count) => sql<Agent>`(
              select ${agentColumns} from acta.agents where ${sql.join(conditions, sql` and `)}
              order by agent_id limit ${count})`,
          },
          limit,
          payloads: ['capabilities'],
          cursorOf: (agent) => agent.agent_id,
        })
      },
    }),
  ]
}
