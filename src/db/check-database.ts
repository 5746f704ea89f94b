import { sql } from 'kysely'
import { UserError } from '../base/user-error.ts'
import type { Database } from './database.ts'
import { ConnectionFault, sqlState } from './faults.ts'
import { strayFunctions } from './restored.ts'
import { readSchemaFiles } from './sql-files.ts'

/** Fails with one line that names the setting and the cause, and never the password. */
export async function checkConnection({ kysely }: Database, setting: string): Promise<void> {
  try {
    await sql`select`.execute(kysely)
  } catch (error) {
    throw new UserError(`Cannot connect with ${setting}: ${new ConnectionFault(error, false).message}`)
  }
}

export async function checkMigrated({ kysely }: Database): Promise<void> {
  const stored = await sql<{ schema_hash: string }>`select schema_hash from acta.installation`.execute(kysely).then(
    ({ rows }) => rows[0]?.schema_hash,
    (error: unknown) => {
      if (sqlState(error) === '42P01') throw new UserError('This database has no Acta tables. Run `acta migrate`.')
      if (sqlState(error) === '42501') throw new UserError('DATABASE_URL must name the user that ran `acta migrate`.')
      throw error
    },
  )
  if (stored !== readSchemaFiles().hash) {
    throw new UserError('This database was migrated by another version of Acta. Run `acta migrate`.')
  }
  if ((await strayFunctions.execute(kysely)).rows.length > 0) {
    throw new UserError("This database was restored without its functions' owners. Run `acta migrate`.")
  }
}

/** Acta turns synchronous_commit on for its own commits, but can do nothing about fsync. */
export async function flushesToDisk({ kysely }: Database): Promise<boolean> {
  const { rows } = await sql<{ fsync: string }>`show fsync`.execute(kysely)
  return rows[0]?.fsync === 'on'
}
