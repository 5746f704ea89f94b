import { sql } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import type { Analysis } from '../compile/analyse.ts'
import { quoteName } from '../compile/code.ts'
import type { Privilege } from '../language/define-action.ts'
import {
  findCustomOperators,
  findRelationOid,
  findRoutines,
  type Relation,
  type Routine,
  readRelation,
} from './catalog.ts'
import { memoize } from './memoize.ts'
import { attempt, runScript, type Transaction } from './transaction.ts'

export const reservedSchemas: readonly string[] = ['acta', 'acta_actions']
const systemSchemas = ['pg_catalog', 'information_schema']

type ObjectKind = 'schema' | 'table' | 'sequence' | 'function'

/** Gives the action role what statements need, and refuses what it must not have or could not use. */
export class Privileges {
  /** What this deploy has added, such as `insert on table public.orders`. */
  readonly granted: string[] = []
  readonly #trx: Transaction
  readonly #role: string

  constructor(trx: Transaction, role: string) {
    this.#trx = trx
    this.#role = role
  }

  readonly #findOid = memoize((name: string) => findRelationOid(this.#trx, name))
  readonly #readRelation = memoize((oid: number) => readRelation(this.#trx, oid, this.#role))
  readonly #findRoutines = memoize((name: string | number, schema?: string) => findRoutines(this.#trx, name, schema))
  readonly #customOperators = memoize(() => findCustomOperators(this.#trx))

  /** Returns whether the statement runs code that it does not show, and that could write. */
  async allowStatement({ relations, functions, operators, schemas }: Analysis): Promise<boolean> {
    const customOperators = await this.#customOperators()
    let mayWrite = operators.some((name) => customOperators.includes(name))
    for (const schema of schemas) await this.allowSchema(schema)
    // A name that is not found is left for PostgreSQL to report.
    for (const { name, privilege } of relations) {
      const relation = await this.allowRelation(name, privilege)
      if (relation?.kind === 'view' || relation?.row_secured) mayWrite = true
    }
    for (const { name, schema } of functions) {
      const routines = await this.allowFunction(name, schema)
      if (routines.some((routine) => routine.volatile || routine.schema !== 'pg_catalog')) mayWrite = true
    }
    return mayWrite
  }

  async allowSchema(schema: string): Promise<void> {
    refuseReserved(schema)
    if (!systemSchemas.includes(schema)) await this.#grant('usage', 'schema', schema)
  }

  async allowRelation(name: string, privilege: Privilege): Promise<Relation | undefined> {
    const oid = await this.#findOid(name)
    if (oid === undefined) return undefined
    const relation = await this.#readRelation(oid)
    await this.allowSchema(relation.schema)
    await this.#allow(relation, privilege, true, [])
    return relation
  }

  async allowFunction(name: string | number, schema?: string): Promise<Routine[]> {
    const routines = await this.#findRoutines(name, schema)
    for (const routine of routines.filter((routine) => !systemSchemas.includes(routine.schema))) {
      await this.allowSchema(routine.schema)
      await this.#grant('execute', 'function', routine.name)
    }
    return routines
  }

  /** `asRole` is false behind a view that reads with its owner's rights. */
  async #allow(relation: Relation, privilege: Privilege, asRole: boolean, trail: number[]): Promise<void> {
    refuseReserved(relation.schema)
    if (systemSchemas.includes(relation.schema) || trail.includes(relation.oid)) return
    if (asRole) {
      this.#requirePolicy(relation, privilege)
      await this.#grant(privilege, relation.kind === 'sequence' ? 'sequence' : 'table', relation.name)
    }
    const fills = privilege === 'insert' || privilege === 'update'
    for (const { via, kind, oid } of relation.uses) {
      if ((via === 'default' || via === 'check') && !fills) continue
      if (via === 'policy' && !asRole) continue
      if (kind === 'function') {
        await this.allowFunction(oid)
        continue
      }
      const used = await this.#readRelation(oid)
      const next = [...trail, relation.oid]
      if (used.kind !== 'sequence')
        await this.#allow(used, via === 'view' ? privilege : 'select', via !== 'view' || relation.invoker, next)
      else if (via !== 'default' || privilege === 'insert') await this.#allow(used, 'usage', true, next)
    }
  }

  #requirePolicy({ name, row_secured, policies }: Relation, privilege: Privilege): void {
    if (!row_secured || policies.includes('all') || policies.includes(privilege)) return
    throw new UserError(
      `Table ${name} has row-level security, and no policy lets the action role ${privilege}: it would look empty. ` +
        `Add one: create policy acta_${privilege} on ${name} for ${privilege} to ${quoteName(this.#role)} ` +
        `${privilege === 'insert' ? 'with check' : 'using'} (…).`,
    )
  }

  readonly #grant = memoize(async (privilege: Privilege, kind: ObjectKind, name: string): Promise<void> => {
    const has = async (): Promise<boolean> => {
      const test = sql.raw(`has_${kind}_privilege`)
      const query = sql<{ has: boolean }>`select ${test}(${this.#role}::name, ${name}::text, ${privilege}) as has`
      return Boolean((await attempt(this.#trx, () => query.execute(this.#trx))).rows[0]?.has)
    }
    if (await has()) return
    const what = `${privilege} on ${kind === 'function' ? 'routine' : kind} ${kind === 'schema' ? quoteName(name) : name}`
    const grant = `grant ${what} to ${quoteName(this.#role)}`
    // A grantor who lacks the right gets an error or only a warning, so the outcome is what counts.
    await attempt(this.#trx, () => runScript(this.#trx, grant)).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error
    })
    if (!(await has())) throw new UserError(`The deploying user may not grant this. Have its owner run: ${grant};`)
    this.granted.push(what)
  })
}

function refuseReserved(schema: string): void {
  if (!reservedSchemas.includes(schema)) return
  throw new UserError(
    `Actions cannot use schema ${schema}, which is Acta's own. Read the state and the caller through their placeholders.`,
  )
}
