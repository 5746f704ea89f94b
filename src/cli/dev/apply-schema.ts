import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import pg from 'pg'
import { UserError } from '../../base/user-error.ts'
import { withOwnConnection } from '../own-connection.ts'
import { lineAt, readSchemaText, type Statement, splitSchema } from './schema-file.ts'

/**
 * Runs `dir/schema.sql` once in a database, and returns what there is to tell the user. The record that it ran commits
 * with it, so a file that fails leaves nothing behind and is tried again.
 */
export async function applySchema(url: string, dir: string): Promise<string | undefined> {
  const path = join(dir, 'schema.sql')
  if (!existsSync(dir)) throw new UserError(`There is no folder ${dir}.`)
  if (!existsSync(path)) return undefined
  const text = await readSchemaText(path)
  const hash = createHash('sha256').update(text).digest('hex')

  return withOwnConnection(url, async (client) => {
    await client.query(`
      begin isolation level read committed;
      select pg_advisory_xact_lock(hashtext('acta apply-schema'));
      create schema if not exists acta_project;
      create table if not exists acta_project.applied_schema (hash text not null)`)
    const [applied] = (await client.query<{ hash: string }>('select hash from acta_project.applied_schema')).rows
    if (applied?.hash === hash) return undefined
    if (applied) return `${path} differs from the one that this database was made with, and is not applied again.`

    const statements = await splitSchema(path, text)
    if (statements.length === 0) return undefined
    await client.query('insert into acta_project.applied_schema values ($1)', [hash])
    for (const statement of statements) await client.query(statement.text).catch(explain(path, statement))
    await client.query('commit').catch(explain(path))
    return `Applied ${path}.`
  })
}

function explain(path: string, statement?: Statement): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof pg.DatabaseError)) throw error
    const place = statement ? `${path}:${lineAt(statement, Number(error.position ?? 1) - 1)}` : path
    const lines = [`${place}: ${error.message}`, error.detail, error.hint, 'Nothing in the file was applied.']
    throw new UserError(lines.filter(Boolean).join('\n'))
  }
}
