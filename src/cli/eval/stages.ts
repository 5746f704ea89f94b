import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { CompiledQuery } from 'kysely'
import { deploy } from '../../actions/deploy/deploy.ts'
import type { Path } from '../../actions/yaml/fault.ts'
import { parseJson, stringifyJson } from '../../base/json.ts'
import { openDatabase } from '../../db/database.ts'
import { migrate } from '../../db/migrate.ts'
import {
  copyThrowAwayDatabase,
  createThrowAwayDatabase,
  type OnClose,
  startPrivateServer,
  undoList,
} from '../../db/throw-away-database.ts'
import type { ApiAnswer, WithStage } from '../../eval/stage.ts'
import { examiner, type Suite } from '../../eval/suite.ts'
import { createKey } from '../../identity/keys.ts'
import { createTenant } from '../../identity/tenants.ts'
import { applySchema } from '../dev/apply-schema.ts'
import { withOwnConnection } from '../own-connection.ts'
import { startServers } from '../serve/in-process.ts'

/** Builds the project's database once. Each stage is a copy of it. */
export async function prepareStages(suite: Suite, dir: string, onClose: OnClose): Promise<WithStage> {
  if (!existsSync(join(dir, 'actions'))) throw suite.faultAt(['project'], `${dir} has no folder named actions.`)
  const server = process.env.TEST_DATABASE_URL || (await startPrivateServer(onClose))
  const original = await createThrowAwayDatabase(server, onClose)
  const key = await install(suite, dir, original)

  return async (index, models, use) => {
    const trial = undoList()
    try {
      const url = await copyThrowAwayDatabase(original, server, trial.onClose)
      await runSetup(suite, ['tasks', index, 'setup'], suite.tasks[index]?.setup, url)
      const database = openDatabase({ url, poolSize: 1 })
      trial.onClose(() => database.close())
      // A setup may have made some. Without a destination, a message stays in the outbox.
      await database.kysely.deleteFrom('acta.destinations').execute()
      const api = await startServers(url, trial.onClose, { models, logLevel: 'silent' })
      return await use({
        query: async <Row>(text: string, values: unknown[] = []) =>
          (await database.kysely.executeQuery<Row>(CompiledQuery.raw(text, values))).rows,
        async request<Body>(method: string, path: string, body: object): Promise<ApiAnswer<Body>> {
          const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' }
          const response = await fetch(api + path, { method, headers, body: stringifyJson(body) })
          return { ok: response.ok, body: parseJson(await response.text()) as Body }
        },
      })
    } finally {
      await trial.close()
    }
  }
}

/** Returns the key that submits tasks and decides approvals. */
async function install(suite: Suite, dir: string, url: string): Promise<string> {
  const database = openDatabase({ url, poolSize: 4 })
  try {
    await migrate(database)
    await applySchema(url, dir)
    await createTenant(database, suite.tenant)
    await runSetup(suite, ['setup'], suite.setup, url)
    await deploy(database, dir)
    return (await createKey(database, { tenant: suite.tenant, agent: examiner, scopes: ['admin'] })).key
  } finally {
    await database.close()
  }
}

async function runSetup(suite: Suite, path: Path, script: string | undefined, url: string): Promise<void> {
  if (!script) return
  await withOwnConnection(url, (client) =>
    client.query(script).catch((error: Error) => {
      throw suite.faultAt(path, error.message)
    }),
  )
}
