import { readFile } from 'node:fs/promises'
import { ActaError } from '../../base/errors.ts'
import type { Database } from '../../db/database.ts'
import { Authenticator } from '../../identity/authenticate.ts'
import { createKey } from '../../identity/keys.ts'
import { createTenant } from '../../identity/tenants.ts'
import { writeSecret } from './private-files.ts'

/** The key in `file` while this database accepts it, else a new one. */
export async function devKey(database: Database, file: string): Promise<string> {
  const saved = (await readFile(file, 'utf8').catch(() => '')).trim()
  try {
    await new Authenticator(database).authenticate(saved)
    return saved
  } catch (error) {
    if (!(error instanceof ActaError)) throw error
  }
  await createTenant(database, 'dev')
  const { key } = await createKey(database, { tenant: 'dev', agent: 'dev', scopes: ['admin'] })
  await writeSecret(file, key)
  return key
}
