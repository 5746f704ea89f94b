import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { pageOf, pageSize, text, timestamp } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { sqlState } from '../db/faults.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { agentId } from './agents.ts'
import { memberRoles, readProject } from './projects.ts'

const memberSchema = z
  .object({ project_id: z.uuid(), agent_id: z.string(), role: z.enum(memberRoles), created_at: timestamp })
  .meta({ id: 'Member' })
const memberKey = z.object({ id: z.guid(), agent_id: agentId })

type Member = z.infer<typeof memberSchema>

const memberColumns = sql`project_id, agent_id, role, ${isoTime('created_at')} as created_at`

/** The policies decide. This only finds the words for their refusal. */
async function changeMember(
  database: Database,
  caller: Caller,
  { id, agent_id }: z.infer<typeof memberKey>,
  change: RawBuilder<unknown>,
): Promise<Member> {
  const query = sql<Member>`
    with changed as (${change} returning ${memberColumns}) select changed.* from changed, acta.require_flush()`
  const [member] = await database.asAgent(caller, query).catch((error: unknown) => {
    const state = sqlState(error)
    if (state === '23514') throw new ActaError('last_owner', 'A project must keep an owner. Name another one first.')
    if (state === '23503') throw new ActaError('not_found', `There is no agent "${agent_id}".`)
    if (state === '42501') return []
    throw error
  })
  if (member) return member
  const { role } = await readProject(database, caller, id)
  if (role !== 'owner' && !hasScope(caller, 'admin')) {
    throw new ActaError('forbidden', "Only a project's owner or an admin may change its members.")
  }
  throw new ActaError('not_found', `The agent "${agent_id}" is not a member of this project.`)
}

export function memberOperations(database: Database): Operation[] {
  const common = { tag: 'Projects', scopes: ['execute'], output: memberSchema } as const
  const path = '/projects/:id/members/:agent_id'
  return [
    operation({
      ...common,
      name: 'put_member',
      summary: 'Add a member to a project, or change its role',
      description: "For the project's owners, and admins.",
      input: memberKey.extend({ role: z.enum(memberRoles).default('member') }),
      http: { method: 'PUT', path, body: '*' },
      run({ role, ...key }, caller) {
        const upsert = sql`
          insert into acta.project_members (tenant_id, project_id, agent_id, role)
          values (${caller.tenant_id}, ${key.id}, ${key.agent_id}, ${role})
          on conflict (tenant_id, project_id, agent_id) do update set role = excluded.role`
        return changeMember(database, caller, key, upsert)
      },
    }),
    operation({
      ...common,
      name: 'remove_member',
      summary: 'Remove a member from a project',
      description: 'Takes effect at once. An owner or an admin removes anyone, and any member may leave.',
      input: memberKey,
      http: { method: 'DELETE', path },
      run(key, caller) {
        const removal = sql`delete from acta.project_members where project_id = ${key.id} and agent_id = ${key.agent_id}`
        return changeMember(database, caller, key, removal)
      },
    }),
    operation({
      ...common,
      name: 'list_members',
      summary: "List a project's members",
      scopes: ['execute', 'read'],
      input: z.object({ id: z.guid(), limit: pageSize, cursor: text.optional() }),
      output: pageOf(memberSchema),
      http: { method: 'GET', path: '/projects/:id/members' },
      async run({ id, limit, cursor = '' }, caller) {
        await readProject(database, caller, id)
        return readPage<Member>(database, caller, {
          query: {
            limit: (count) => sql<Member>`(
              select ${memberColumns} from acta.project_members where project_id = ${id} and agent_id > ${cursor}
              order by agent_id limit ${count})`,
          },
          limit,
          payloads: ['role'],
          cursorOf: (member) => member.agent_id,
        })
      },
    }),
  ]
}
