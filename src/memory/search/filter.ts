import { type RawBuilder, sql } from 'kysely'

export interface SearchFilter {
  project_id?: string | undefined
  kind?: string | undefined
  record_type?: string | undefined
  source?: string | undefined
  filter?: Record<string, unknown> | undefined
  conversation_id?: string | undefined
}

/** What a result must satisfy, as a condition on `acta.memories m`. Who may see it is left to the policies. */
export function searchCondition(search: SearchFilter): RawBuilder<boolean> {
  const conditions = [sql`m.searchable`]
  for (const column of ['project_id', 'kind', 'record_type', 'source'] as const) {
    if (search[column] !== undefined) conditions.push(sql`m.${sql.ref(column)} = ${search[column]}`)
  }
  if (search.filter) conditions.push(sql`m.metadata @> ${JSON.stringify(search.filter)}::jsonb`)
  if (search.conversation_id) {
    conditions.push(sql`not exists (select from acta.conversation_reads shown
      where shown.conversation_id = ${search.conversation_id} and shown.memory_id = m.memory_id)`)
  }
  return sql`(${sql.join(conditions, sql` and `)})`
}

/** Whether the condition asks for more than the keyword index knows. */
export function needsRows({ kind, record_type, source, filter, conversation_id }: SearchFilter): boolean {
  return [kind, record_type, source, filter, conversation_id].some((value) => value !== undefined)
}
