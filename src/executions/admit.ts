import { sql } from 'kysely'
import { LRUCache } from 'lru-cache'
import { type DeployedAction, readVersion } from '../actions/catalog.ts'
import { ActaError } from '../base/errors.ts'
import { readJson } from '../base/read-json.ts'
import type { Database } from '../db/database.ts'
import { isUnavailable } from '../db/faults.ts'
import type { Rate } from '../identity/caller.ts'
import { gateFor, idempotencyKeys, refusalFor } from './gate.ts'
import { keepDeclared } from './keep-declared.ts'
import { readField } from './keys.ts'
import { type NewExecution, prepare } from './prepare.ts'

interface Unchecked {
  tenant_id: string
  execution_id: string
  action_id: number
  input: string
  caller_id: string
  idempotency_key: string | null
  key_id: string
  claims: Record<string, string>
  trace_id: string
  depth: number
  is_limited: boolean
  origin: string
  rate_limit: Rate | null
  backlog_limit: number | null
}

/** An execution's key, and the columns to set. */
type Checked = Pick<Unchecked, 'tenant_id' | 'execution_id'> & Record<string, unknown>

const deepestChain = 16

const refusals = Object.fromEntries(
  (['mismatch', 'rate_limited', 'backlog_full'] as const).map((verdict) => {
    const { code, message } = refusalFor(verdict, null)
    return [verdict, { code, message }]
  }),
)

/** Does for calls from SQL, chains, the outbox and schedules what the API does for a request, before they can be claimed. */
export class Admitter {
  readonly #database: Database
  readonly #versions: LRUCache<number, DeployedAction>

  constructor(database: Database) {
    this.#database = database
    this.#versions = new LRUCache({ max: 1000, fetchMethod: (actionId) => readVersion(database, actionId) })
  }

  /** Returns whether there were any. */
  async admitNext(): Promise<boolean> {
    const rows = await this.#database.asEngine(sql<Unchecked>`select * from acta.read_unchecked()`)
    if (rows.length === 0) return false
    const items: Checked[] = []
    for (const row of rows) {
      const { tenant_id, execution_id, key_id, trace_id, depth } = row
      items.push({
        ...check(row, await this.#versions.fetch(row.action_id)),
        tenant_id,
        execution_id,
        key_id,
        trace_id,
        depth,
      })
    }
    await this.#admit(items)
    return true
  }

  /** One row that PostgreSQL refuses must not hold up the rest. */
  async #admit(items: Checked[]): Promise<void> {
    const send = (some: Checked[]): Promise<unknown> =>
      this.#database.asEngine(sql`select acta.admit(${JSON.stringify(some)}, ${refusals})`, { timeoutMs: 60_000 })
    try {
      await send(items)
    } catch (cause) {
      if (isUnavailable(cause)) throw cause
      if (items.length > 1) for (const item of items) await this.#admit([item])
      else {
        const error = { code: 'sql_error', message: (cause as Error).message }
        await send(items.map(({ tenant_id, execution_id }) => ({ tenant_id, execution_id, error })))
      }
    }
  }
}

/** The columns to set. */
function check(row: Unchecked, action: DeployedAction | undefined): object {
  if (!action)
    return { error: { code: 'action_version_missing', message: `There is no action version ${row.action_id}.` } }
  if (row.depth > deepestChain) {
    return {
      error: { code: 'chain_too_deep', message: `A chain can have ${deepestChain} follow-ups, one after another.` },
    }
  }
  try {
    const given = readJson(Buffer.from(row.input))
    const sent = {
      input: (row.origin === 'outbox' ? keepDeclared(given, action.input_schema) : given) as object,
      idempotency_key: row.idempotency_key ?? undefined,
    }
    const prepared = prepareFromSql(action, sent.input, row)
    const { input, state_key, order_key, claims } = prepared
    const gate = row.is_limited
      ? gateFor(action, prepared, sent, { ...row, agent_id: row.caller_id })
      : idempotencyKeys(action, prepared, sent)
    return { input, state_key, order_key, claims, ...gate }
  } catch (error) {
    if (!(error instanceof ActaError)) throw error
    return { error: { code: error.code, message: error.message, errors: error.errors } }
  }
}

/** SQL has only NULL for a missing value, so a null that the schema refuses counts as left out. */
function prepareFromSql(action: DeployedAction, input: object, row: Unchecked): NewExecution {
  // Each pass names only the first few faults, and the bound keeps a huge input from holding up the rest.
  for (let pass = 1; ; pass++) {
    try {
      return prepare(action, input, { ...row, agent_id: row.caller_id }, {})
    } catch (error) {
      const paths = error instanceof ActaError ? (error.errors ?? []).map(({ path }) => path.split('.')) : []
      const dropped = paths.filter((path) => {
        const parent = readField(input, { path: path.slice(0, -1) })
        const isNull = readField(input, { path }) === null && !Array.isArray(parent)
        return isNull && Reflect.deleteProperty(parent as object, path.at(-1) as string)
      })
      if (dropped.length === 0 || pass === 100) throw error
    }
  }
}
