import { randomBytes } from 'node:crypto'
import pg from 'pg'
import { openDatabase } from '../../src/db/database.ts'
import { migrate } from '../../src/db/migrate.ts'
import { roleNames } from '../../src/db/roles.ts'

async function asAdmin(...statements) {
  const admin = new pg.Client(process.env.TEST_DATABASE_URL)
  await admin.connect()
  try {
    for (const statement of statements) await admin.query(statement)
  } finally {
    await admin.end()
  }
}

/** A database of its own, owned by a user who has CREATEROLE and is no superuser. */
export async function createTestDatabase({ migrated = true } = {}) {
  const name = `test_${randomBytes(6).toString('hex')}`
  const password = randomBytes(12).toString('hex')
  await asAdmin(
    `create role ${name} login createrole password '${password}'`,
    `create database ${name} owner ${name} strategy wal_log`,
  )
  const superuserUrl = new URL(process.env.TEST_DATABASE_URL)
  superuserUrl.pathname = name
  const ownerUrl = new URL(superuserUrl)
  ownerUrl.username = name
  ownerUrl.password = password
  const url = ownerUrl.href

  const database = openDatabase({ url })
  const pool = new pg.Pool({ connectionString: url, max: 4 })
  pool.on('error', () => {})
  if (migrated) await migrate(database)
  return {
    name,
    url,
    superuserUrl: superuserUrl.href,
    database,
    query: async (text, values) => (await pool.query(text, values)).rows,
    async drop() {
      await Promise.all([database.close(), pool.end()])
      const roles = [...Object.values(roleNames(name)), name]
      await asAdmin(`drop database ${name} with (force)`, `drop role if exists ${roles.join(', ')}`)
    },
  }
}
