import { UserError } from '../../base/user-error.ts'
import type { QueryStep } from '../language/program.ts'
import { suggest } from '../language/suggest.ts'
import { type Block, type Code, code, quoteName, type Variable, when } from './code.ts'
import type { Column } from './live-schema.ts'
import { MissingField } from './value.ts'

export function local(name: string, type: string, label = name): Variable {
  return { name, type, label, declaration: `${name} ${type};` }
}

/** The number of rows that the latest query gave. */
export const rowCount: Variable = local('acta_count', 'bigint')

/** The variables that hold what a query gave. */
export class QueryResult {
  readonly record: Variable
  /** The whole row or list. */
  readonly json: Variable
  /** Runs right after the query. It grows as later code asks for more, so that nothing unused is computed. */
  readonly after: Block = []
  readonly #step: QueryStep
  readonly #columns: Column[]
  readonly #copied = new Set<string>()

  constructor(number: number, step: QueryStep, columns: Column[]) {
    this.record = local(`acta_row${number}`, 'record')
    this.json = local(`acta_row${number}_json`, 'jsonb', `(${step.place})`)
    this.#step = step
    this.#columns = columns
  }

  whole(): Variable {
    if (this.#step.kind === 'many') return this.json
    this.requireNames()
    const row: Code = this.#columns.length > 0 ? code`to_jsonb(${this.record})` : [`'{}'`]
    return this.#copy(this.json, row)
  }

  /** `escapes`: the query is in a branch, and the column is read outside it, where the record may have no shape. */
  column(name: string, label: string, escapes: boolean): Variable {
    const names = this.#columns.map((column) => column.name)
    const index = names.indexOf(name)
    const type = this.#columns[index]?.type
    if (!type) {
      const advice = names.length > 0 ? suggest(name, names) : 'Add a returning clause.'
      throw new MissingField(`${label}: ${this.#step.place} gives no column "${name}". ${advice}`)
    }
    if (names.lastIndexOf(name) !== index) this.requireNames()
    const field = { name: `${this.record.name}.${quoteName(name)}`, type, label, declaration: this.record.declaration }
    if (!escapes) return field
    // Through text, so that a column whose type has since widened fails and is not rounded.
    return this.#copy(local(`${this.record.name}_${index + 1}`, type, label), code`${field}::text::${type}`)
  }

  /** JSON would keep only one of two columns that share a name. */
  requireNames(): void {
    const names = this.#columns.map((column) => column.name)
    const wrong = names.find((name, index) => name === '?column?' || names.indexOf(name) !== index)
    if (wrong === undefined) return
    const problem = wrong === '?column?' ? 'a column with no name' : `two columns named "${wrong}"`
    throw new UserError(`${this.#step.place} gives ${problem}. Name each column with "as".`)
  }

  #copy(target: Variable, source: Code): Variable {
    if (!this.#copied.has(target.name)) {
      const assign = code`${target} := ${source};`
      this.after.push(...(this.#step.kind === 'maybe' ? when(code`${rowCount} = 1`, assign) : [assign]))
    }
    this.#copied.add(target.name)
    return target
  }
}
