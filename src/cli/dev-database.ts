import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Without DATABASE_URL, points this process at the private database of `acta dev`, if the project has one. */
export function defaultToDevDatabase(dir: string): void {
  const file = join(dir, '.acta', 'database-url')
  if (process.env.DATABASE_URL || !existsSync(file)) return
  process.env.DATABASE_URL = readFileSync(file, 'utf8').trim()
  console.error('DATABASE_URL is not set, so this uses the database of acta dev, which must be running.')
}
