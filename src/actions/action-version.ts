import type { JsonSchema } from '../base/json.ts'
import type { Rate } from '../identity/caller.ts'

/** A piece of a key template: literal text, or a field. `lowercase` is set for UUIDs, which have two spellings. */
export type TemplatePart = string | { source: 'input' | 'output' | 'caller'; path: string[]; lowercase?: true }

export const actionKinds = ['create', 'read', 'update', 'delete'] as const
export type ActionKind = (typeof actionKinds)[number]

/** A way in which an action, or its rollback, changes a state's step. `from` is null where there is no state yet. */
export interface StoredMove {
  rollback: boolean
  from: string | null | { any: true }
  to: string | { computed: true }
}

/** What the API needs in order to describe and accept calls. Stored in `acta.actions.contract`. */
export interface ActionContract {
  /** In the order that they run. `message` is null where SQL computes it. */
  preconditions: { name: string; message: string | null }[]
  state: { key: TemplatePart[]; from?: (string | null)[]; to?: string } | null
  moves?: StoredMove[]
  /** The default, the state's key where the input gives it, is already applied. */
  order_key: TemplatePart[] | null
  /** The input fields from which an idempotency key is derived. */
  idempotency: { path: string[]; lowercase?: true }[] | null
  /** For each tenant. */
  rate_limit?: Rate
  /** How many may run at once, across all tenants and workers. */
  concurrency?: number
  /** For statistics. Without a target, `acta.action_target` gives its kind's. */
  kind?: ActionKind
  target_ms?: number
  /** Some or all of its executions wait for approval. */
  approval?: true
  /** With 'restores state' the rollback gives no patch, and the engine puts back what the original changed. */
  rollback?: 'restores state' | 'sets state'
}

/** One immutable row of `acta.actions`, less its SQL. */
export interface ActionVersion {
  action_id: number
  name: string
  version: number
  description: string
  input_schema: JsonSchema
  output_schema: JsonSchema | null
  contract: ActionContract
  read_only: boolean
  timeout_ms: number
}
