import { readFile } from 'node:fs/promises'
import { hasSqlDetails, parse, type RawStmt } from 'libpg-query'
import { UserError } from '../../base/user-error.ts'

export interface Statement {
  text: string
  /** Where `text` starts in the file. */
  line: number
}

/** The line of the character at `offset`. PostgreSQL counts code points. */
export function lineAt({ text, line }: Statement, offset: number): number {
  return line + [...text].slice(0, offset).filter((character) => character === '\n').length
}

export async function readSchemaText(path: string): Promise<string> {
  const bytes = await readFile(path)
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')
  } catch {
    throw new UserError(`${path} is not UTF-8 text. Save it as UTF-8.`)
  }
}

/** The file's statements, less its own BEGIN and COMMIT: the whole file runs as one transaction. */
export async function splitSchema(path: string, fileText: string): Promise<Statement[]> {
  // pg_dump wraps its output in these two psql commands.
  const text = fileText.replace(/^\\(un)?restrict \w+$/gm, '')
  const bytes = Buffer.from(text)
  const statements: Statement[] = []
  let line = 1
  let counted = 0
  for (const { stmt, stmt_location: start = 0, stmt_len: length } of await parseSchema(path, text)) {
    for (; counted < start; counted++) if (bytes[counted] === 0x0a) line++
    const control = (stmt && 'TransactionStmt' in stmt && stmt.TransactionStmt.kind) || ''
    if (/_(BEGIN|START|COMMIT)$/.test(control)) continue
    if (/_(ROLLBACK|PREPARE)$/.test(control)) {
      throw new UserError(`${path}:${line}: the file runs as one transaction, which this statement would end.`)
    }
    statements.push({ text: bytes.toString('utf8', start, length ? start + length : undefined), line })
  }
  return statements
}

async function parseSchema(path: string, text: string): Promise<RawStmt[]> {
  const fault = (offset: number, message: string): UserError =>
    new UserError(`${path}:${lineAt({ text, line: 1 }, offset)}: ${message}`)
  // The parser would take a NUL for the end of the file.
  if (text.includes('\0')) throw fault([...text].indexOf('\0'), 'this line holds a NUL character. Save it as UTF-8.')
  if (!text.trim()) return []
  try {
    return (await parse(text)).stmts ?? []
  } catch (error) {
    throw hasSqlDetails(error) ? fault(error.sqlDetails?.cursorPosition ?? 0, error.message) : error
  }
}
