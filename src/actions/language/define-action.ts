import type { AliasableExpression, Expression } from 'kysely'
import type { z } from 'zod'
import type { ActionKind } from '../action-version.ts'
import type { Condition, Db, Placeholder, Queries, Statement, Steps, Untyped, ValueOf } from './types.ts'

export interface Context<Input extends z.ZodType> {
  input: Placeholder<z.output<Input>>
  caller: {
    agent_id: Placeholder<string>
    tenant_id: Placeholder<string>
    claims: Placeholder<Record<string, string>>
  }
  execution: { id: Placeholder<string> }
  state: { data: Untyped; version: AliasableExpression<number> }
  db: Db
}

type LoadedContext<Input extends z.ZodType, Loaded> = Context<Input> & { loaded: Placeholder<ValueOf<Loaded>> }

type OutputContext<Input extends z.ZodType, Loaded, Output extends z.ZodType, Result> = LoadedContext<Input, Loaded> & {
  output: Placeholder<unknown extends z.output<Output> ? ValueOf<Result> : z.output<Output>>
}

type Effect<Callback, Result = unknown> = (context: Callback & { step: Steps; query: Queries }) => Result

export interface Precondition {
  holds: Condition
  message?: string | Expression<unknown>
}

export type Privilege = 'select' | 'insert' | 'update' | 'delete' | 'usage' | 'execute'

export interface StateDefinition<Callback> {
  /** A template over `input`, `output` and `caller`, such as `'loan-{input.application_id}'`. */
  key: string
  /** The steps that the state may be at. `null`: it must not exist yet. */
  from?: readonly (string | null)[] | string | null
  to?: string | ((context: Callback) => string | Expression<unknown>)
  /** Replaces top-level fields. */
  set?: ((context: Callback) => object) | Record<string, unknown>
}

export interface RollbackDefinition<Callback> {
  preconditions?: (context: Callback) => Record<string, Precondition>
  effect?: Effect<Callback>
  /** Without it, the state gets back the step and the fields that the original changed. */
  state?: Omit<StateDefinition<Callback>, 'key'>
}

export interface ActionDefinition<
  Input extends z.ZodType = z.ZodType,
  Output extends z.ZodType = z.ZodType,
  Loaded = unknown,
  Result = unknown,
> {
  name: string
  description: string
  input: Input
  /** An output that does not match rolls the action back. */
  output?: Output
  /** Statements that run first, for rows that another application also writes. */
  locks?: (context: Context<Input>) => Statement | readonly Statement[]
  /** Read once, and seen by the callbacks below as `loaded`. */
  load?: (context: Context<Input> & { query: Queries }) => Loaded
  /** Run in order, and stop at the first that is false. */
  preconditions?: (context: LoadedContext<Input, Loaded>) => Record<string, Precondition>
  /** The only tables and views that `load`, preconditions and `approval` may query. */
  reads?: readonly string[]
  /** Makes an execution wait for approval: always, or unless the condition is false. */
  approval?: boolean | ((context: LoadedContext<Input, Loaded>) => Condition)
  /** How long it may wait. Default 24 hours, at most 30 days. */
  approvalExpiresMs?: number
  /** What it returns is the output. */
  effect?: Effect<LoadedContext<Input, Loaded>, Result>
  /** The most rows that one update, delete or merge step may touch. Default 1,000. */
  maxRows?: number
  /** Run after the effect. A false one rolls it back. */
  postconditions?: (context: OutputContext<Input, Loaded, Output, Result>) => Record<string, Precondition>
  state?: StateDefinition<OutputContext<Input, Loaded, Output, Result>>
  /** Undoes a finished execution, whose `input` and `output` it sees. */
  rollback?:
    | Effect<OutputContext<Input, Loaded, Output, Result>>
    | RollbackDefinition<OutputContext<Input, Loaded, Output, Result>>
  /** A template over `input` and `caller`. Executions that share the key run in the order accepted. */
  orderKey?: string
  /** Input fields from which to derive an idempotency key. */
  idempotency?: readonly string[]
  timeoutMs?: number
  retry?: { maxAttempts?: number; backoffMs?: number }
  /** At most `max` calls of each tenant in any span of `seconds`. */
  rateLimit?: { max: number; seconds: number }
  /** How many may run at once, across all tenants and workers. */
  concurrency?: number
  /** How statistics group it. By default, what its statements do. */
  kind?: ActionKind
  /** How soon it should finish. Statistics give the share that did. */
  targetMs?: number
  readOnly?: boolean
  /** What triggers and functions need: `{ audit_log: ['insert'] }` or `['insert on audit_log']`. */
  grants?: Record<string, Privilege | readonly Privilege[]> | readonly string[]
}

/** Gives the callbacks their types. The definition is checked, and its callbacks run, at deploy. */
export function defineAction<Input extends z.ZodType, Output extends z.ZodType, Loaded, Result>(
  definition: ActionDefinition<Input, Output, Loaded, Result>,
): ActionDefinition<Input, Output, Loaded, Result> {
  return definition
}
