import { UserError } from '../../base/user-error.ts'
import { fieldNames, fieldOf } from '../language/field.ts'
import { isSpread } from '../language/placeholder.ts'
import { allSteps, type SendStep } from '../language/program.ts'
import { suggest } from '../language/suggest.ts'
import { isPlainObject } from '../language/values.ts'
import { findTarget, requireFields } from './follow-ups.ts'
import type { LoadedAction } from './load-actions.ts'
import type { Transaction } from './transaction.ts'

/** What Acta adds to the context, to make each handler's input. */
const supplied = { onReply: ['message_id', 'reply'], onFailure: ['message_id', 'reply', 'error'] }

/** A handler runs long after its cause has committed, so catch at deploy what can be. */
export function checkHandlers({ place, options }: SendStep, loaded: LoadedAction[], alsoLive: string[]): void {
  const { context = {} } = options
  if (!isPlainObject(context) || Object.keys(context).some(isSpread)) {
    throw new UserError(`${place}: write the context field by field, as in { order_id: input.order_id }.`)
  }
  const keys = Object.keys(context)
  const taken = keys.find((key) => supplied.onFailure.includes(key))
  if (taken) throw new UserError(`${place}: Acta gives a handler "${taken}", so the context cannot. Rename it.`)

  const declared = (['onReply', 'onFailure'] as const).flatMap((kind) => {
    const action = options[kind]
    if (action === undefined) return []
    const target = findTarget(place, action, `for ${kind}`, loaded, alsoLive)
    if (!target) return keys
    if (target.definition.readOnly) throw new UserError(`${place}: ${action} is read-only, so it cannot be ${kind}.`)
    requireFields(place, target, [...keys, ...supplied[kind]], 'context')
    return fieldNames(fieldOf(target.definition.input))
  })
  const unused = keys.find((key) => !declared.includes(key))
  if (unused) {
    throw new UserError(`${place}: no onReply or onFailure action takes "${unused}". ${suggest(unused, declared)}`)
  }
}

/** The destinations that these actions send to, and that the operator has not created. */
export async function missingDestinations(trx: Transaction, loaded: LoadedAction[]): Promise<string[]> {
  const steps = loaded.flatMap(({ program }) => allSteps(program))
  const named = new Set(steps.flatMap((step) => (step.kind === 'send' ? step.destination : [])))
  for (const { name } of await trx.selectFrom('acta.destinations').select('name').execute()) named.delete(name)
  return [...named].sort()
}
