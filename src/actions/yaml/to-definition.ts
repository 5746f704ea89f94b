import type { Recorder } from '../language/recorder.ts'
import type { ActionDocument, BlockDocument, ConditionsDocument, StateDocument } from './document-schema.ts'
import { Fault, type Path } from './fault.ts'
import type { Places } from './places.ts'
import { type Roots, toSql, toValue } from './references.ts'
import { StepTaker } from './take-steps.ts'
import { toZod } from './to-zod.ts'

type Context = Roots & Record<'step' | 'query', Recorder['step']>
type Callback = (context: Context) => unknown

const rootsOf = ({ db: _db, step: _step, query: _query, ...roots }: Context): Roots => roots

/** The object that `defineAction` takes. As its callbacks run, they note in `places` where their SQL stands. */
export function toDefinition(document: ActionDocument, places: Places): object {
  const { input, output, locks, load, preconditions, effect, postconditions, approval, rollback, state } = document

  function noteSteps(part: string, { paths }: StepTaker): void {
    for (const [index, path] of paths.entries()) places.add(`${part}, step ${index + 1}`, path)
  }

  function locking(statements: string[]): Callback {
    return (context) =>
      statements.map((statement, index) => {
        places.add(`locks, statement ${index + 1}`, ['locks', index])
        return toSql(statement, rootsOf(context), ['locks', index])
      })
  }

  const loading: Callback = (context) => {
    const taker = new StepTaker(context.query, rootsOf(context), 'loaded')
    for (const [name, query] of Object.entries(load ?? {})) taker.take({ ...query, name }, ['load', name])
    noteSteps('load', taker)
    return taker.named
  }

  function acting(block: BlockDocument, path: Path): Callback {
    return (context) => {
      const taker = new StepTaker(context.step, rootsOf(context), 'steps')
      const result = taker.block(block, path)
      noteSteps(path[0] === 'rollback' ? 'rollback.effect' : 'effect', taker)
      return result
    }
  }

  function checking(conditions: ConditionsDocument, path: Path): Callback {
    return (context) => {
      const entries = Object.entries(conditions).map(([name, given]) => {
        const { holds, message } = typeof given === 'object' ? given : { holds: given, message: undefined }
        const [holdsPath, messagePath] = [
          [...path, name, 'holds'],
          [...path, name, 'message'],
        ]
        const place = `${path.join('.').replace(/s$/, '')} "${name}"`
        places.add(place, holdsPath)
        places.add(`${place}, message`, messagePath)
        const roots = rootsOf(context)
        return [name, { holds: toSql(holds, roots, holdsPath), message: toValue(message, roots, messagePath) }]
      })
      return Object.fromEntries(entries)
    }
  }

  /** A constant stays one: behind a callback, the step that `to` names would be missing from the contract. */
  function changing(change: StateDocument, path: Path): object {
    const computed = (key: 'to' | 'set'): unknown =>
      /\$(\{|sql|spread)/.test(JSON.stringify(change[key] ?? null))
        ? (context: Context) => toValue(change[key], rootsOf(context), [...path, key])
        : change[key]
    return { ...change, to: computed('to'), set: computed('set') }
  }

  function undoing(undo: NonNullable<typeof rollback>): unknown {
    if (Array.isArray(undo)) return acting(undo, ['rollback'])
    return {
      preconditions: undo.preconditions && checking(undo.preconditions, ['rollback', 'preconditions']),
      effect: undo.effect && acting(undo.effect, ['rollback', 'effect']),
      state: undo.state && changing(undo.state, ['rollback', 'state']),
    }
  }

  for (const [path, template] of [
    [['state', 'key'], state?.key] as const,
    [['orderKey'], document.orderKey] as const,
  ]) {
    if (template?.includes('${')) throw new Fault(path, 'a key template names fields without $, as in loan-{input.id}.')
  }
  return {
    ...document,
    input: toZod(input, ['input']),
    output: output && toZod(output, ['output']),
    locks: locks && locking([locks].flat()),
    load: load && loading,
    preconditions: preconditions && checking(preconditions, ['preconditions']),
    effect: effect && acting(effect, ['effect']),
    state: state && changing(state, ['state']),
    ...(postconditions && { postconditions: checking(postconditions, ['postconditions']) }),
    ...(rollback && { rollback: undoing(rollback) }),
    ...(typeof approval === 'string' && {
      approval: (context: Context) => toSql(approval, rootsOf(context), ['approval']),
    }),
  }
}
