import type { StoredMove } from '../action-version.ts'
import { type LoadedAction, loadActions } from '../deploy/load-actions.ts'
import { Problems } from '../deploy/problems.ts'
import type { Definition } from '../language/definition.ts'
import { type Field, fieldOf, member } from '../language/field.ts'
import { isSpread, referenceOf } from '../language/placeholder.ts'
import type { Procedure } from '../language/program.ts'
import { isPlainObject } from '../language/values.ts'

/** The source of a move that has no `from`, and the target of one whose step only SQL knows. */
export const anyStep: unique symbol = Symbol('any step')
export const computedStep: unique symbol = Symbol('computed step')

export interface Move {
  action: string
  /** Null where the state does not exist yet. */
  from: string | null | typeof anyStep
  to: string | typeof computedStep
}

export interface StateMachine {
  /** The key with its fields blanked, since actions name the same id in different ways. */
  pattern: string
  moves: Move[]
  /** The steps to which no known moves lead from the start. */
  unreached: string[]
  /** The actions that can run, and compute a step that may be any of `unreached`. */
  computing: string[]
}

export function readStateMachines(dir: string): StateMachine[] {
  const problems = new Problems()
  const actions = loadActions(dir, problems)
  problems.throwIfAny()

  const byPattern = new Map<string, Move[]>()
  for (const action of actions) {
    const pattern = action.definition.state?.key.replace(/\{[^{}]*\}/g, '{…}')
    if (pattern) byPattern.getOrInsert(pattern, []).push(...movesOf(action))
  }
  return [...byPattern].flatMap(([pattern, moves]) => (moves.length > 0 ? { pattern, moves, ...explore(moves) } : []))
}

/** For the contract, from which the API describes machines without the project's files. */
export function storedMovesOf(action: Pick<LoadedAction, 'definition' | 'program'>): StoredMove[] {
  return movesOf(action).map(({ action: mover, from, to }) => ({
    rollback: mover !== action.definition.name,
    from: from === anyStep ? { any: true } : from,
    to: to === computedStep ? { computed: true } : to,
  }))
}

function movesOf({ definition, program }: Pick<LoadedAction, 'definition' | 'program'>): Move[] {
  const between = (action: string, procedure: Procedure, usualSources: Move['from'][]): Move[] => {
    const targets = targetsOf(definition, procedure)
    return (procedure.from ?? usualSources).flatMap((from) =>
      (targets ?? (typeof from === 'string' ? [from] : [])).map((to) => ({ action, from, to })),
    )
  }
  const onlyCreates = /\{\s*output\./.test(definition.state?.key ?? '')
  const moves = between(definition.name, program, [onlyCreates ? null : anyStep])
  // A rollback that puts the old step back opens no new way.
  if (!program.rollback || !targetsOf(definition, program.rollback)) return moves
  const ends = new Set(moves.map(({ to }) => (to === computedStep ? anyStep : to)))
  return [
    ...moves,
    ...between(`rollback of ${definition.name}`, program.rollback, ends.size > 0 ? [...ends] : [anyStep]),
  ]
}

/** Undefined where the step is left as it is. */
function targetsOf(definition: Definition, { to, set }: Procedure): Move['to'][] | undefined {
  // Without `to`, `set` may write the step, and a row or SQL given to it may hold one.
  const step = to ?? (isPlainObject(set) && !Object.keys(set).some(isSpread) ? set.step : set && computedStep)
  if (step === undefined) return undefined
  if (typeof step === 'string') return [step]

  const { label = '', path = [] } = referenceOf(step) ?? {}
  const schema = label.startsWith('input.')
    ? definition.input
    : label.startsWith('output.')
      ? definition.output
      : undefined
  const field =
    schema && path.reduce<Field | undefined>((parent, key) => parent && member(parent, key), fieldOf(schema))
  if (!field?.options.every((option) => option._zod.values)) return [computedStep]
  return field.options.flatMap((option) => [...(option._zod.values ?? [])].map(String))
}

export function stepsOf(moves: Move[]): string[] {
  return [...new Set(moves.flatMap(({ from, to }) => [from, to]).filter((step) => typeof step === 'string'))]
}

function explore(moves: Move[]): Pick<StateMachine, 'unreached' | 'computing'> {
  const reached = new Set<Move['from'] | Move['to']>([null, anyStep])
  // A Set's iterator also visits what is added on the way.
  for (const step of reached) for (const { from, to } of moves) if (from === step) reached.add(to)
  const computing = moves.filter(({ from, to }) => to === computedStep && reached.has(from))
  return {
    unreached: stepsOf(moves).filter((step) => !reached.has(step)),
    computing: [...new Set(computing.map(({ action }) => action))],
  }
}
