import { sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { pageOf, pageSize, text, timestamp } from '../base/fields.ts'
import type { Database, Principal } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import { type Operation, operation } from '../identity/operation.ts'

export const memberRoles = ['owner', 'member', 'readonly'] as const

const projectSchema = z
  .object({
    project_id: z.uuid(),
    name: z.string(),
    role: z.enum(memberRoles).nullable().describe("The calling agent's, if it is a member."),
    created_by: z.string(),
    created_at: timestamp,
  })
  .meta({ id: 'Project' })

export type Project = z.infer<typeof projectSchema>

const projectColumns = sql`project_id, name, role, created_by, ${isoTime('created_at')} as created_at`
const visibleProjects = sql`select ${projectColumns} from acta.projects left join acta.my_projects using (project_id)`

export async function readProject(database: Database, principal: Principal, id: string): Promise<Project> {
  const [project] = await database.asAgent(principal, sql<Project>`${visibleProjects} where project_id = ${id}`)
  if (!project) throw new ActaError('not_found', `There is no project "${id}" that this key may see.`)
  return project
}

export function projectOperations(database: Database): Operation[] {
  const common = { tag: 'Projects', scopes: ['execute', 'read'], output: projectSchema } as const
  return [
    operation({
      ...common,
      name: 'create_project',
      summary: 'Create a project',
      description: 'The calling agent becomes its owner.',
      scopes: ['execute'],
      input: z.object({ name: text.max(200) }),
      http: {
        method: 'POST',
        path: '/projects',
        body: '*',
        statuses: { 201: 'It is created.' },
        answer: (body) => ({ status: 201, body, location: `/projects/${body.project_id}` }),
      },
      async run({ name }, caller) {
        const [project] = await database.asAgent(
          caller,
          sql<Project>`
            select ${projectColumns}
            from acta.create_project(${name}), (select 'owner' as role from acta.require_flush()) creator`,
        )
        return project as Project
      },
    }),
    operation({
      ...common,
      name: 'get_project',
      summary: 'Read a project',
      input: z.object({ id: z.guid() }),
      http: { method: 'GET', path: '/projects/:id' },
      run: ({ id }, caller) => readProject(database, caller, id),
    }),
    operation({
      ...common,
      name: 'list_projects',
      tool: { effect: 'reads' },
      summary: 'List projects',
      description: "Without the read scope, a key sees only its agent's projects.",
      input: z.object({ limit: pageSize, cursor: z.guid().optional() }),
      output: pageOf(projectSchema),
      http: { method: 'GET', path: '/projects' },
      run: ({ limit, cursor }, caller) =>
        readPage<Project>(database, caller, {
          query: {
            limit: (count) => sql<Project>`(
              ${visibleProjects} where ${cursor ? sql`project_id > ${cursor}` : sql`true`}
              order by project_id limit ${count})`,
          },
          limit,
          payloads: ['name'],
          cursorOf: (project) => project.project_id,
        }),
    }),
  ]
}
