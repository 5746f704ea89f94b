import type { AliasableExpression, Compilable, Expression, Kysely, RawBuilder } from 'kysely'
import type { memoryKinds, recordTypes, visibilities } from '../../base/memory-terms.ts'

type Scalar = string | number | bigint | boolean | Date

type Members<T> = [T] extends [Scalar]
  ? unknown
  : [T] extends [readonly (infer Item)[]]
    ? { readonly length: Placeholder<number>; readonly [index: number]: Placeholder<Item> }
    : { readonly [Key in T extends unknown ? keyof T : never]-?: Placeholder<FieldOf<T, Key>> }

type FieldOf<T, Key> = T extends unknown ? (Key extends keyof T ? T[Key] : null) : never

/** A value whose shape TypeScript does not know, so that any field may be asked of it. */
export type Untyped = AliasableExpression<unknown> & { readonly [field: string]: Untyped }

/** Stands for a value that exists only when the action runs. What is missing then is NULL. */
export type Placeholder<T> = unknown extends T
  ? Untyped
  : AliasableExpression<Exclude<T, undefined> | (undefined extends T ? null : never)> & Members<NonNullable<T>>

/** What a nesting of placeholders, SQL and constants comes to when the action runs. */
export type ValueOf<T> =
  T extends Expression<infer Value>
    ? Value
    : T extends Scalar
      ? T
      : T extends object
        ? { [Key in keyof T]: ValueOf<T[Key]> }
        : T

/** A piece of SQL or a placeholder, as a helper function takes it. */
export type Sql<T = unknown> = Expression<T>

/** One statement, from the `sql` tag or the `db` builder. */
export type Statement<Row = unknown> = RawBuilder<Row> | Compilable<Row>

/** A boolean expression, or a query of one boolean column. */
export type Condition = Expression<unknown> | boolean

/** How far an update or delete may reach. `maxRows` still applies. */
export interface Reach {
  /** It has no where clause on purpose. */
  allRows?: boolean
  /** It may scan a large table. */
  scan?: boolean
}

export interface RowOptions extends Reach {
  code?: string
  message?: string | Expression<unknown>
}

export interface Queries {
  /** Exactly one row, else the action fails. */
  one<Row>(statement: Statement<Row>, options?: RowOptions): Placeholder<Row>
  /** At most one row. With none, the row and each of its columns are NULL. */
  maybe<Row>(statement: Statement<Row>, options?: RowOptions): Placeholder<Row>
  /** Every row, as a jsonb array. */
  many<Row>(statement: Statement<Row>, options?: Reach): Placeholder<Row[]>
}

export interface EnqueueOptions {
  runAt?: Expression<unknown>
  delayMs?: number | Expression<unknown>
  /** From -100 to 100. */
  priority?: number | Expression<unknown>
  idempotencyKey?: Expression<unknown>
}

export interface SendOptions {
  /** The action to run once the message is delivered. It may take `message_id`, `reply` and the context's fields. */
  onReply?: string
  /** The action to run if the message becomes a dead letter. It may take `error` too. */
  onFailure?: string
  /** Fields for those actions' input. They are not sent. */
  context?: Record<string, unknown>
}

export interface RememberOptions {
  /** The caller must be its owner or a member who may write. */
  projectId?: string | Expression<unknown>
  visibility?: (typeof visibilities)[number]
  kind?: (typeof memoryKinds)[number]
  recordType?: (typeof recordTypes)[number]
  /** From 0 to 1. */
  importance?: number | Expression<unknown>
  source?: string | Expression<unknown>
  metadata?: object
}

export interface Steps extends Queries {
  run(statement: Statement, options?: Reach): void
  /** Queues a follow-up, which exists only if this execution commits. Gives its execution's id. */
  enqueue(action: string, input?: object, options?: EnqueueOptions): Placeholder<string>
  /** Sends JSON to a destination, at least once, and only if this execution commits. Gives the message's id. */
  send(destination: string, payload?: unknown, options?: SendOptions): Placeholder<string>
  /** Stores a memory as the caller, only if this execution commits. Gives the memory's id. */
  remember(content: string | Expression<unknown>, options?: RememberOptions): Placeholder<string>
  /** Gives the result of the branch that was taken. */
  if<Then, Otherwise = null>(
    condition: Condition,
    then: () => Then,
    otherwise?: () => Otherwise,
  ): Placeholder<ValueOf<Then> | ValueOf<Otherwise>>
}

/** Declare your tables here, by module augmentation, to have `db` check their columns. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be augmented
export interface Tables {}

export type Db = Kysely<keyof Tables extends never ? Record<string, Record<string, unknown>> : Tables>
