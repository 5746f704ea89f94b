import type { Analysis } from './analyse.ts'

export interface Column {
  name: string
  type: string
}

export interface Checked {
  columns: Column[]
  /** It calls code that the statement does not show: a function, a view or a policy. */
  mayWrite: boolean
}

/** What the compiler asks of the database. Each method throws a UserError for what the author must fix. */
export interface LiveSchema {
  /** Grants what the statement needs, and plans it as the action role. `types` are those of $1, $2 and so on. */
  check(text: string, types: string[], analysis: Analysis): Promise<Checked>
  /** Refuses a checked statement that can update or delete in a large table only by scanning it. */
  requireIndexes(text: string, types: string[]): Promise<void>
  /** The OID of a table or view. */
  findRelation(name: string): Promise<number | undefined>
  /** `base` is without domains. `cast` keeps a domain, but neither has a length or scale that would cut a value. */
  findType(name: string): Promise<{ base: string; cast: string; isArray: boolean }>
}
