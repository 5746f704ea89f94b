import { randomUUID } from 'node:crypto'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll } from 'vitest'
import { deploy } from '../../src/actions/deploy/deploy.ts'
import { createTestDatabase } from '../support/database.ts'

export const header = "import { defineAction, sql, z } from 'acta-server'\n"

/** The source of an action. `parts` may replace the defaults. */
export const action = (name, parts) =>
  `defineAction({ name: '${name}', description: 'A test.', input: z.object({}), ...{ ${parts} } })`

export const actionFile = (name, parts) => `${header}export default ${action(name, parts)}`

/** A database with `schema`, and ways to deploy to it and to call what was deployed without the engine. */
export function useProject(schema) {
  const root = mkdtempSync(join(tmpdir(), 'acta-project-'))
  let count = 0
  const project = {
    db: undefined,
    query: (text, values) => project.db.query(text, values),

    write(files, dir = join(root, String(++count))) {
      mkdirSync(join(dir, 'actions'), { recursive: true })
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(dir, path)), { recursive: true })
        writeFileSync(join(dir, path), text)
      }
      return dir
    },

    deploy: (dir, options) => deploy(project.db.database, dir, options),

    /** Deploys one action, and returns a function that calls it. */
    async define(parts) {
      const name = `action-${++count}`
      await project.deploy(project.write({ 'actions/a.ts': actionFile(name, parts) }))
      const call = (input, options) => project.call(name, input, options)
      return Object.assign(call, {
        action: name,
        output: async (input, options) => (await call(input, options)).output,
      })
    },

    async call(name, input = {}, options = {}) {
      const { checkOnly = false, claims = null, state = null, version = null, original = null } = options
      const [{ result }] = await project.query(
        `select to_jsonb(acta_actions.dispatch(action_id, $2, $3, 'tenant-1', 'agent-1', $4, $5, $6, $7, $8)) as result
         from acta.current_actions where name = $1`,
        [
          name,
          options.mode ?? (checkOnly ? 'check' : 'run'),
          typeof input === 'string' ? input : JSON.stringify(input),
          claims,
          randomUUID(),
          state,
          version,
          original && JSON.stringify(original),
        ],
      )
      return result
    },

    async stored(name) {
      return (await project.query('select * from acta.actions where name = $1 order by version desc', [name]))[0]
    },
  }
  beforeAll(async () => {
    project.db = await createTestDatabase()
    await project.query(schema)
  })
  afterAll(async () => {
    await project.db.drop()
    rmSync(root, { recursive: true })
  })
  return project
}
