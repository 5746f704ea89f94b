import type { Field } from './field.ts'

/** In these types, `unknown` is what an author gave: SQL, a placeholder, a constant, or a nesting of them. */
export interface QueryStep {
  kind: 'run' | 'one' | 'maybe' | 'many'
  /** Where it stands, for errors: `effect, step 2`. */
  place: string
  statement: unknown
  failure: { code?: string; message?: unknown }
}

export interface Branch {
  steps: Step[]
  result: unknown
}

export interface IfStep {
  kind: 'if'
  place: string
  condition: unknown
  whenTrue: Branch
  whenFalse: Branch
}

export interface EnqueueStep {
  kind: 'enqueue'
  place: string
  action: string
  input: unknown
  options: { runAt?: unknown; delayMs?: unknown; priority?: unknown; idempotencyKey?: unknown }
  /** The variable that receives the follow-up's id. */
  variable: string
}

export type Step = QueryStep | IfStep | EnqueueStep

/** What an action's callbacks asked for when they ran. */
export interface Program {
  locks: QueryStep[]
  load: Step[]
  preconditions: { name: string; holds: unknown; message?: unknown }[]
  effect: Branch
  to: unknown
  set: unknown
}

export type Source =
  | { kind: 'input'; field: Field }
  | { kind: 'argument'; name: string; type: string; initial?: string }
  | { kind: 'step'; step: QueryStep | IfStep }
  | { kind: 'value'; value: unknown }

/** What a placeholder stands for. `label` is how the author wrote it. */
export interface Reference {
  source: Source
  path: string[]
  label: string
}
