import { isAsyncFunction } from 'node:util/types'
import { UserError } from '../../base/user-error.ts'
import { type Callback, type Definition, parsePrecondition } from './definition.ts'
import { fieldOf } from './field.ts'
import { placeholder } from './placeholder.ts'
import type { Program, QueryStep } from './program.ts'
import { createQueryBuilder } from './query-builder.ts'
import { Recorder } from './recorder.ts'
import { isPlainObject, isSql } from './values.ts'

const argument = (label: string, name: string, type: string, initial?: string): object =>
  placeholder(label, { kind: 'argument', name, type, initial })

const stateVersion = argument('state.version', 'acta_version', 'bigint', 'coalesce(acta_state_version, 0)')

export const callerPlaceholders = {
  agent_id: argument('caller.agent_id', 'acta_agent_id', 'text'),
  tenant_id: argument('caller.tenant_id', 'acta_tenant_id', 'text'),
  claims: argument('caller.claims', 'acta_claims', 'jsonb'),
}

/** Runs each of an action's callbacks once, with placeholders, and keeps what they asked for. */
export function trace(definition: Definition): Program {
  const { state } = definition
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

  const preconditions = call('preconditions', definition.preconditions ?? {}, { loaded })

  const acting = new Recorder('effect')
  const stateSeesOutput = typeof state?.to === 'function' || typeof state?.set === 'function'
  const effect = acting.record(
    () => call('effect', definition.effect, { loaded, step: acting.step, query: acting.query }),
    stateSeesOutput,
  )
  const output = placeholder('output', { kind: 'value', value: effect.result ?? {} })

  function change(part: 'to' | 'set'): unknown {
    const result = call(`state.${part}`, state?.[part], { loaded, output })
    if (result !== undefined || state?.[part] === undefined) return result
    throw new UserError(`state.${part}: the callback returns nothing. An object needs parentheses: () => ({ … }).`)
  }

  return {
    locks,
    load: load.steps,
    preconditions: listPreconditions(preconditions),
    effect,
    to: change('to'),
    set: change('set'),
  }
}

function lockStep(statement: unknown, index: number): QueryStep {
  return { kind: 'run', place: `locks, statement ${index + 1}`, statement, failure: {} }
}

function listPreconditions(given: unknown): Program['preconditions'] {
  if (!isPlainObject(given)) {
    throw new UserError('preconditions: return an object of named ones: () => ({ exists: { holds, message } }).')
  }
  return Object.entries(given).map(([name, value]) => {
    // JavaScript lists such keys first, whatever order they were written in.
    if (/^\d*$/.test(name)) throw new UserError(`preconditions: "${name}" cannot be a name. Use a word.`)
    return { name, ...parsePrecondition(name, isSql(value) ? { holds: value } : value) }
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
