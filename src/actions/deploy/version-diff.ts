import { structuredPatch } from 'diff'
import { sql } from 'kysely'
import { stringify } from 'lossless-json'
import type { Transaction } from './transaction.ts'

/** The SQL columns are parts of the function, which is compared whole. */
const leftOut = /^(action_id|name|version|definition_hash|created_at|.*_sql)$/

/** What differs between a stored version and the one before it, part by part. */
export async function diffWithPrevious(trx: Transaction, name: string, version: number): Promise<string> {
  const { rows } = await sql<Record<string, unknown>>`
    select a.*, array_to_string(p.proconfig, ', ') as settings, p.prosrc as sql
    from acta.actions a left join pg_proc p
      on p.pronamespace = 'acta_actions'::regnamespace and starts_with(p.proname, 'a' || a.action_id || '_')
    where a.name = ${name} and a.version <= ${version}
    order by a.version desc limit 2`.execute(trx)
  const [after = {}, before = {}] = rows
  const lines = Object.keys(after)
    .filter((part) => !leftOut.test(part))
    .flatMap((part) =>
      structuredPatch(part, part, asText(before[part]), asText(after[part]), '', '', { context: 2 }).hunks.flatMap(
        (hunk) => [`@@ ${part}`, ...hunk.lines],
      ),
    )
  return lines.join('\n') || 'The text is the same, but a column that it uses has another type.'
}

const asText = (value: unknown): string =>
  `${typeof value === 'string' ? value.trimEnd() : stringify(value, undefined, 2)}\n`
