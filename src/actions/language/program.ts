import type { Field } from './field.ts'

/** In these types, `unknown` is what an author gave: SQL, a placeholder, a constant, or a nesting of them. */
export interface QueryStep {
  kind: 'run' | 'one' | 'maybe' | 'many'
  /** Where it stands, for errors: `effect, step 2`. */
  place: string
  statement: unknown
  options: { code?: string; message?: unknown; allRows?: boolean; scan?: boolean }
  /** It computes a callback's result, and is no step of the author's. */
  internal?: true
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

export interface SendStep {
  kind: 'send'
  place: string
  destination: string
  payload: unknown
  options: { onReply?: string; onFailure?: string; context?: unknown }
  /** The variable that receives the message's id. */
  variable: string
}

export interface RememberStep {
  kind: 'remember'
  place: string
  content: unknown
  options: Record<string, unknown>
  /** The variable that receives the memory's id. */
  variable: string
}

export type Step = QueryStep | IfStep | EnqueueStep | SendStep | RememberStep

export interface NamedCondition {
  name: string
  holds: unknown
  message?: unknown
}

/** What an action and its rollback each have. */
export interface Procedure {
  /** Starts the name of each of its parts, in errors. */
  prefix: '' | 'rollback.'
  from: (string | null)[] | undefined
  preconditions: NamedCondition[]
  effect: Branch
  to: unknown
  set: unknown
}

/** What an action's callbacks asked for when they ran. */
export interface Program extends Procedure {
  locks: QueryStep[]
  load: Step[]
  approval: unknown
  postconditions: NamedCondition[]
  rollback: Procedure | undefined
}

/** The steps of the effect and of its rollback, those in branches included. */
export function allSteps({ effect, rollback }: Program): Step[] {
  const within = (step: Step): Step[] =>
    step.kind === 'if' ? [...step.whenTrue.steps, ...step.whenFalse.steps].flatMap(within) : [step]
  return [...effect.steps, ...(rollback?.effect.steps ?? [])].flatMap(within)
}

export type Source =
  | { kind: 'input'; field: Field }
  /** The output of the execution being rolled back. Its types come from `field`, else from the effect's `result`. */
  | { kind: 'original'; field: Field | undefined; result: unknown }
  | { kind: 'argument'; name: string; type: string; initial?: string }
  | { kind: 'step'; step: QueryStep | IfStep }
  | { kind: 'value'; value: unknown }

/** What a placeholder stands for. `label` is how the author wrote it. */
export interface Reference {
  source: Source
  path: string[]
  label: string
}
