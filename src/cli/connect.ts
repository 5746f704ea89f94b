import { checkConnection, checkMigrated } from '../db/check-database.ts'
import { type Database, openDatabase } from '../db/database.ts'
import { readConfig } from './config.ts'

interface ConnectOptions {
  poolSize?: number
  /** False only for the command that migrates. */
  migrated?: boolean
}

/** Runs a command against DATABASE_URL, after checking that it can. */
export async function withDatabase<Result>(
  use: (database: Database) => Promise<Result>,
  { poolSize, migrated = true }: ConnectOptions = {},
): Promise<Result> {
  const database = openDatabase({ url: readConfig().DATABASE_URL, poolSize })
  await checkConnection(database, 'DATABASE_URL')
  if (migrated) await checkMigrated(database)
  // After an error the process exits, so only success needs to close the pool.
  const result = await use(database)
  await database.close()
  return result
}
