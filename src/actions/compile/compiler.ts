import { UserError } from '../../base/user-error.ts'
import type { Privilege } from '../language/define-action.ts'
import { isSql } from '../language/values.ts'
import { type Analysis, analyse, parseStatement } from './analyse.ts'
import { type Block, type Code, code, parameterize, print, quote, withStatement } from './code.ts'
import type { Checked, LiveSchema } from './live-schema.ts'
import { local } from './results.ts'
import type { Scope } from './scope.ts'
import type { Value } from './value.ts'

/** Why the code being compiled may not write or lock, as advice to its author. Undefined where it may. */
export type Restriction = string | undefined

export type CheckedStatement = Analysis & Checked & { sql: Code }

/** `test` is a boolean expression, valid right after `prelude`. */
export interface CompiledCondition {
  prelude: Block
  test: Code
}

/** Renders and checks the statements and expressions of one part of an action. */
export class Compiler {
  readonly scope: Scope
  /** Whether anything compiled so far writes, or calls code that could. */
  mayWrite = false
  /** What the statements that write need of their tables. */
  readonly writes: Set<Privilege> = new Set()
  readonly schema: LiveSchema
  readonly #restriction: Restriction
  readonly #reads: number[] | undefined

  /** `reads` are the OIDs of the only relations that it may name. */
  constructor(schema: LiveSchema, scope: Scope, restriction: Restriction, reads?: number[]) {
    this.scope = scope
    this.schema = schema
    this.#reads = reads
    this.#restriction = restriction
  }

  async statement(given: unknown): Promise<CheckedStatement> {
    if (!isSql(given)) throw new UserError('This is not a statement. Write it with the sql tag or the db builder.')
    return this.check(await this.scope.fragment(given))
  }

  async value(given: unknown): Promise<Value> {
    const value = await this.scope.value(given)
    await this.check(code`select ${value.json}`, value.sql)
    return value
  }

  /** For a step that writes through Acta, and has no statement to inspect. */
  requireWrites(): void {
    if (this.#restriction) throw new UserError(`This writes. ${this.#restriction}`)
    this.mayWrite = true
  }

  /** Never NULL: `fallback` stands in for a missing or NULL text. */
  async text(given: unknown, fallback: string): Promise<Code> {
    if (given === undefined || typeof given === 'string') return [quote(given ?? fallback)]
    return code`coalesce(${(await this.value(given)).sql}::text, ${quote(fallback)})`
  }

  /** A query holds when it has rows and all of them are true. A query's `test` is its first row that is not `usual`. */
  async condition(given: unknown, usual = true): Promise<CompiledCondition> {
    const sql = isSql(given) ? await this.scope.fragment(given) : (await this.scope.value(given)).sql
    const isQuery = isStatement(sql)
    const { columns, writes } = await this.check(isQuery ? sql : code`select (${sql})`, sql)
    if (writes) throw withStatement('A condition cannot write. Make the write a step of its own.', sql)
    const types = columns.map(({ type }) => type).join(', ')
    if (types !== 'boolean') {
      throw withStatement(
        `A condition must be one boolean, and this gives ${types || 'no column'}. Compare it, or use exists (…).`,
        sql,
      )
    }
    if (!isQuery) return { prelude: [], test: code`(${sql})` }
    // A loop over no rows leaves NULL. It is faster than a subquery or an aggregate.
    const holds = local('acta_holds', 'boolean')
    return {
      prelude: [code`for ${holds} in ${sql} loop exit when ${holds} is not ${String(usual)}; end loop;`],
      test: [holds],
    }
  }

  async #requireListed({ relations }: Analysis): Promise<void> {
    if (!this.#reads) return
    for (const { name } of relations) {
      if (this.#reads.includes((await this.schema.findRelation(name)) ?? 0)) continue
      throw new UserError(`This queries ${name}, which reads does not list. Add it to reads, or query a listed table.`)
    }
  }

  async check(sql: Code, shown: Code = sql): Promise<CheckedStatement> {
    const { text, types } = parameterize(sql)
    try {
      const analysis = analyse(text)
      if (this.#restriction && (analysis.writes || analysis.locks)) {
        throw new UserError(`This ${analysis.writes ? 'writes' : 'locks rows'}. ${this.#restriction}`)
      }
      const checked = await this.schema.check(text, types, analysis)
      await this.#requireListed(analysis)
      if (analysis.writes) for (const { privilege } of analysis.relations) this.writes.add(privilege)
      this.mayWrite ||= analysis.writes || checked.mayWrite
      return { ...analysis, ...checked, sql }
    } catch (error) {
      throw error instanceof UserError ? withStatement(error.message, shown) : error
    }
  }
}

/** `(select a) > 1` begins like a statement and is an expression, so only the parser can tell them apart. */
function isStatement(sql: Code): boolean {
  const text = print(sql, () => '$1')
  if (/^(select|with|values|table|insert|update|delete|merge)\b/i.test(text)) return true
  if (!text.startsWith('(')) return false
  try {
    return Boolean(parseStatement(text))
  } catch {
    return false
  }
}

/** Says where in the action an error arose. */
export async function at<Result>(place: string, compile: () => Promise<Result> | Result): Promise<Result> {
  try {
    return await compile()
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${place}: ${error.message}`) : error
  }
}
