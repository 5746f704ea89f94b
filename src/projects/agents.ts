import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { pageOf, pageSize, stepBudget, text, timestamp } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import { type Caller, hasScope, requireMayCall } from '../identity/caller.ts'
import { requireFewClaims } from '../identity/claims.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { namePattern } from '../identity/tenants.ts'

export const agentId: z.ZodString = z.string().regex(namePattern)

const guarded = 'Null except to the agent itself, and to read and admin keys.'

const agentSchema = z
  .object({
    agent_id: z.string(),
    role: z.string().nullable(),
    capabilities: z.array(z.string()),
    status: z.enum(['idle', 'running', 'paused', 'error']),
    model: z.string().nullable(),
    large_model: z.string().nullable(),
    max_steps: z.int().nullable(),
    system_prompt: z.string().nullable().describe(guarded),
    actions: z.array(z.string()).nullable().describe(guarded),
    tools: z.array(z.string()).nullable().describe(guarded),
    claims: z.record(z.string(), z.string()).nullable().describe(guarded),
    created_at: timestamp,
  })
  .meta({ id: 'Agent' })

type Agent = z.infer<typeof agentSchema>

function agentColumns(caller: Caller): RawBuilder<unknown> {
  const maySee = sql`${hasScope(caller, 'read')} or agent_id = ${caller.agent_id}`
  const guardedColumns = ['system_prompt', 'actions', 'tools', 'claims'].map(
    (name) => sql`case when ${maySee} then ${sql.ref(name)} end as ${sql.ref(name)}`,
  )
  return sql`agent_id, role, capabilities, acta.agent_status(agent_id) as status, model, large_model, max_steps,
    ${sql.join(guardedColumns)}, ${isoTime('created_at')} as created_at`
}

export const modelName = z
  .string()
  .max(200)
  .regex(/^(openai|anthropic):[!-~]+$/)
  .nullable()
const grants = z.array(text.max(200)).max(500)

/** What only an admin sets. */
const setup = z
  .object({
    model: modelName.describe("With one, workers take the agent's tasks. Null clears it."),
    large_model: modelName.describe('For hard tasks, and after repeated failures.'),
    system_prompt: z.string().max(100_000).nullable(),
    actions: grants.describe('The actions that its model may call. None by default.'),
    tools: grants.describe('The tools of outside MCP servers that its model may call. None by default.'),
    claims: z
      .record(text.max(100), z.string().max(1000))
      .describe("What actions read as caller.claims in its model's calls."),
    max_steps: stepBudget.nullable().describe('For its tasks that set none.'),
  })
  .partial()

/** Each field is a column of `acta.agents`. */
const profile = z.object({
  role: text.max(200).nullable().optional().describe('What the agent is for. Null clears it.'),
  capabilities: z.array(text.max(100)).max(100).optional().describe('Tags that others find it by.'),
  ...setup.shape,
})

export function agentOperations(database: Database): Operation[] {
  const common = { tag: 'Agents', scopes: ['execute', 'read'], output: agentSchema } as const
  return [
    operation({
      ...common,
      name: 'put_agent',
      summary: 'Describe an agent',
      description:
        'Changes only the fields given. An agent describes itself; an admin describes or registers any, and alone sets models, prompts, grants and budgets.',
      scopes: ['execute'],
      input: profile.extend({ agent_id: agentId }),
      http: { method: 'PUT', path: '/agents/:agent_id', body: '*' },
      async run(input, caller) {
        const { agent_id } = input
        if (agent_id !== caller.agent_id && !hasScope(caller, 'admin')) {
          throw new ActaError('forbidden', 'It takes the admin scope to describe another agent.')
        }
        const given = profile.keyof().options.filter((field) => input[field] !== undefined)
        const reserved = given.filter((field) => field in setup.shape)
        if (reserved.length > 0 && !hasScope(caller, 'admin')) {
          throw new ActaError('forbidden', `It takes the admin scope to set ${reserved.join(', ')}.`)
        }
        requireFewClaims(input.claims)
        for (const action of input.actions ?? []) requireMayCall(caller, action)
        const row = { ...input, claims: JSON.stringify(input.claims) }
        const columns = ['tenant_id', 'agent_id', ...given].map((column) => sql.ref(column))
        const values = [caller.tenant_id, agent_id, ...given.map((field) => row[field])]
        const changes = given.map((field) => sql`${sql.ref(field)} = excluded.${sql.ref(field)}`)
        const [agent] = await database.asAgent(
          caller,
          sql<Agent>`
            with put as (
              insert into acta.agents (${sql.join(columns)}) values (${sql.join(values)})
              on conflict (tenant_id, agent_id) do update
              set ${changes.length > 0 ? sql.join(changes) : sql`role = agents.role`}
              returning ${agentColumns(caller)})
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
        const query = sql<Agent>`select ${agentColumns(caller)} from acta.agents where agent_id = ${agent_id}`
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
              select ${agentColumns(caller)} from acta.agents where ${sql.join(conditions, sql` and `)}
              order by agent_id limit ${count})`,
          },
          limit,
          payloads: ['capabilities', 'system_prompt', 'actions', 'tools', 'claims'],
          cursorOf: (agent) => agent.agent_id,
        })
      },
    }),
  ]
}
