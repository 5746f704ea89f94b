import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { packageRoot } from '../base/package-root.ts'

export interface SqlFile {
  name: string
  text: string
}

export interface SchemaFiles {
  migrations: SqlFile[]
  /** The present text of each SQL function, from every feature's `sql` folder. */
  functions: SqlFile[]
  /** Changes whenever any of the files does. */
  hash: string
}

function readSqlFiles(folder: string): SqlFile[] {
  const root = join(packageRoot, folder)
  return readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.sql'))
    .sort()
    .map((path) => ({ name: basename(path, '.sql'), text: readFileSync(join(root, path), 'utf8') }))
}

export function readSchemaFiles(): SchemaFiles {
  const migrations = readSqlFiles('migrations')
  const functions = readSqlFiles('src')
  const hash = createHash('sha256')
    .update(JSON.stringify([migrations, functions]))
    .digest('hex')
  return { migrations, functions, hash }
}
