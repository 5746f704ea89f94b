import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { openDatabase } from '../../src/db/database.ts'
import { createKey } from '../../src/identity/keys.ts'
import { createTenant } from '../../src/identity/tenants.ts'
import { acta, actaContender } from '../contenders/acta.ts'
import type { Contender } from '../contenders/contender.ts'
import { openSession, vacuumFilledTables } from '../harness/databases.ts'
import { runProgram } from '../harness/processes.ts'

export const ACTIONS = 500

export interface Installation extends Contender {
  /** One for each further tenant. */
  keys: string[]
}

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url))

/** Acta as the other workloads have it, with more tables, actions and tenants. Paths start at this folder. */
export function installation(project: string, scripts: string[], { tenants = 0, reset = '' } = {}): Installation {
  const contender = actaContender(`acta with ${project}, ${tenants} more tenants`, 1)
  const keys: string[] = []
  return {
    ...contender,
    keys,
    async install(url) {
      await contender.install(url)
      await using session = await openSession(url)
      await session.run(reset)
      for (const script of scripts) await session.run(await readFile(here(script), 'utf8'))
      const deploy = acta(url, 'deploy', here(project))
      await runProgram({ ...deploy, env: { ...deploy.env, BENCH_ACTIONS: String(ACTIONS) } })
      await using stack = new AsyncDisposableStack()
      const database = stack.adopt(openDatabase({ url }), (opened) => opened.close())
      for (let index = 0; index < tenants; index++) {
        await createTenant(database, `tenant-${index}`)
        keys.push((await createKey(database, { tenant: `tenant-${index}`, agent: 'load' })).key)
      }
      await vacuumFilledTables(session)
    },
  }
}
