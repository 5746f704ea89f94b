import { randomBytes } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { sql } from 'kysely'
import { UserError } from '../base/user-error.ts'
import { checkConnection } from './check-database.ts'
import { startCluster } from './cluster/start-cluster.ts'
import { openDatabase } from './database.ts'
import { roleNames } from './roles.ts'

/** Registers something to undo. The last registered is undone first. */
export type OnClose = (undo: () => Promise<unknown>) => void

export function undoList(): { onClose: OnClose; close(): Promise<void> } {
  const undos: Parameters<OnClose>[0][] = []
  async function close(): Promise<void> {
    const failures: unknown[] = []
    for (const undo of undos.splice(0)) await undo().catch((error: unknown) => failures.push(error))
    if (failures.length > 0) throw failures[0]
  }
  return { onClose: (undo) => undos.unshift(undo), close }
}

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

/** Copies a throw-away database that nobody is connected to, and returns the copy's URL. The two share their roles. */
export async function copyThrowAwayDatabase(url: string, serverUrl: string, onClose: OnClose): Promise<string> {
  const admin = openDatabase({ url: serverUrl, poolSize: 1 })
  onClose(() => admin.close())
  const original = /acta_test_[0-9a-f]{16}(?=\?|$)/.exec(url)?.[0] as string
  const name = `${original}_${randomBytes(4).toString('hex')}`
  await sql`create database ${sql.id(name)} template ${sql.id(original)}`.execute(admin.kysely)
  onClose(() => sql`drop database ${sql.id(name)} with (force)`.execute(admin.kysely))
  return url.replace(upToDatabase, `$1/${name}`)
}

export async function startPrivateServer(onClose: OnClose): Promise<string> {
  const dir = await mkdtemp(join(tmpdir(), 'acta-test-'))
  onClose(() => rm(dir, { recursive: true, force: true }))
  const cluster = await startCluster({ dir, onNotice: console.error })
  onClose(cluster.stop)
  return cluster.url
}
