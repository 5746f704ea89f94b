import { isAsyncFunction } from 'node:util/types'
import { UserError } from '../../base/user-error.ts'
import { type Callback, type Definition, parsePrecondition } from './definition.ts'
import { fieldOf } from './field.ts'
import { placeholder } from './placeholder.ts'
import type { Branch, NamedCondition, Procedure, Program, QueryStep } from './program.ts'
import { createQueryBuilder } from './query-builder.ts'
import { Recorder } from './recorder.ts'
import { isPlainObject, isSql } from './values.ts'

type StateChange = NonNullable<Definition['rollback']>['state']

const argument = (label: string, name: string, type: string, initial?: string): object =>
  placeholder(label, { kind: 'argument', name, type, initial })

const stateVersion = argument('state.version', 'acta_version', 'bigint', 'coalesce(acta_state_version, 0)')

const callerPlaceholders = {
  agent_id: argument('caller.agent_id', 'acta_agent_id', 'text'),
  tenant_id: argument('caller.tenant_id', 'acta_tenant_id', 'text'),
  claims: argument('caller.claims', 'acta_claims', 'jsonb'),
}

/** Runs each of an action's callbacks once, with placeholders, and keeps what they asked for. */
export function trace(definition: Definition): Program {
  const { state, rollback } = definition
  let executed = false
  const base = {
    input: placeholder('input', { kind: 'input', field: fieldOf(definition.input) }),
    caller: callerPlaceholders,
    execution: { id: argument('execution.id', 'acta_execution_id', 'uuid') },
    state: state ? { data: argument('state.data', 'acta_state', 'jsonb'), version: stateVersion } : undeclaredState,
    db: createQueryBuilder(() => {
      executed = true
    }),
  }

  function call(part: string, given: unknown, context: object = {}): unknown {
    if (typeof given !== 'function') return given
    if (isAsyncFunction(given)) {
      throw new UserError(`${part}: callbacks run once, at deploy, and only describe SQL. Remove async and await.`)
    }
    const result = (given as Callback)({ ...base, ...context })
    if (!executed) return result
    throw new UserError(`${part}: db only builds statements. Remove .execute() and hand the builder to a step.`)
  }

  const locks = [call('locks', definition.locks) ?? []].flat().map(lockStep)

  const loading = new Recorder('load')
  const load = loading.record(() => call('load', definition.load, { query: loading.query }), true)
  const loaded = placeholder('loaded', { kind: 'value', value: load.result ?? {} })

  function required(part: string, given: unknown, context: object, advice: string): unknown {
    const result = call(part, given, context)
    if (result !== undefined || given === undefined) return result
    throw new UserError(`${part}: the callback returns nothing. ${advice}`)
  }

  const conditions = (part: string, given: unknown, context: object): NamedCondition[] =>
    listConditions(part, call(part, given ?? {}, context))

  function recordEffect(part: string, given: unknown, context: object, settle: boolean): Branch {
    const acting = new Recorder(part)
    return acting.record(() => call(part, given, { ...context, step: acting.step, query: acting.query }), settle)
  }

  function change(
    prefix: Procedure['prefix'],
    given: StateChange,
    context: object,
  ): Omit<Procedure, 'effect' | 'preconditions'> {
    const part = (name: 'to' | 'set'): unknown =>
      required(`${prefix}state.${name}`, given?.[name], context, 'An object needs parentheses: () => ({ … }).')
    return { prefix, from: given?.from, to: part('to'), set: part('set') }
  }

  const preconditions = conditions('preconditions', definition.preconditions, { loaded })
  const approval = required('approval', definition.approval || undefined, { loaded }, 'Return a SQL condition.')
  const outputIsRead = [state?.to, state?.set, definition.postconditions].some((part) => typeof part === 'function')
  const effect = recordEffect('effect', definition.effect, { loaded }, outputIsRead || rollback !== undefined)
  const result = effect.result ?? {}
  const after = { loaded, output: placeholder('output', { kind: 'value', value: result }) }
  const field = definition.output && fieldOf(definition.output)
  const undoing = { loaded, output: placeholder('output', { kind: 'original', field, result }) }

  return {
    locks,
    load: load.steps,
    preconditions,
    approval,
    effect,
    postconditions: conditions('postconditions', definition.postconditions, after),
    ...change('', state, after),
    rollback: rollback && {
      preconditions: conditions('rollback.preconditions', rollback.preconditions, undoing),
      effect: recordEffect('rollback.effect', rollback.effect, undoing, false),
      ...change('rollback.', rollback.state, undoing),
    },
  }
}

function lockStep(statement: unknown, index: number): QueryStep {
  return { kind: 'run', place: `locks, statement ${index + 1}`, statement, options: {} }
}

function listConditions(part: string, given: unknown): NamedCondition[] {
  if (!isPlainObject(given)) {
    throw new UserError(`${part}: return an object of named ones: () => ({ exists: { holds, message } }).`)
  }
  return Object.entries(given).map(([name, value]) => {
    // JavaScript lists such keys first, whatever order they were written in.
    if (/^\d*$/.test(name)) throw new UserError(`${part}: "${name}" cannot be a name. Use a word.`)
    return { name, ...parsePrecondition(part, name, isSql(value) ? { holds: value } : value) }
  })
}

const undeclaredState = new Proxy(
  {},
  {
    get: () => {
      throw new UserError("A callback reads the state, but the action declares none. Add state: { key: '…' }.")
    },
  },
)
