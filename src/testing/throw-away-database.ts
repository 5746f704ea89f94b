import { randomBytes } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { sql } from 'kysely'
import { UserError } from '../base/user-error.ts'
import { checkConnection } from '../db/check-database.ts'
import { startCluster } from '../db/cluster/start-cluster.ts'
import { openDatabase } from '../db/database.ts'
import { roleNames } from '../db/roles.ts'

/** Registers something to undo. The last registered is undone first. */
export type OnClose = (undo: () => Promise<unknown>) => void

const upToDatabase = /^(postgres(?:ql)?:\/\/[^/?]*)[^?]*/

/** Creates an empty database on `server`, or on a private cluster, and returns its URL. */
export async function createThrowAwayDatabase(server: string | undefined, onClose: OnClose): Promise<string> {
  const serverUrl = server || (await startPrivateServer(onClose))
  if (!upToDatabase.test(serverUrl)) {
    throw new UserError('serverUrl or TEST_DATABASE_URL must look like postgres://user:password@host:5432/database.')
  }
  const admin = openDatabase({ url: serverUrl, poolSize: 1 })
  onClose(() => admin.close())
  await checkConnection(admin, 'serverUrl or TEST_DATABASE_URL')

  const name = `acta_test_${randomBytes(8).toString('hex')}`
  await sql`create database ${sql.id(name)} template template0 encoding 'UTF8'`.execute(admin.kysely)
  onClose(async () => {
    const roles = Object.values(roleNames(name)).map((role) => sql.id(role))
    await sql`drop database ${sql.id(name)} with (force)`.execute(admin.kysely)
    await sql`drop role if exists ${sql.join(roles)}`.execute(admin.kysely)
  })
  return serverUrl.replace(upToDatabase, `$1/${name}`)
}

async function startPrivateServer(onClose: OnClose): Promise<string> {
  const dir = await mkdtemp(join(tmpdir(), 'acta-test-'))
  onClose(() => rm(dir, { recursive: true, force: true }))
  const cluster = await startCluster({ dir, onNotice: console.log })
  onClose(cluster.stop)
  return cluster.url
}
