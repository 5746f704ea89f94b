import { UserError } from '../../base/user-error.ts'
import { fieldNames, fieldOf, member, requireMember } from '../language/field.ts'
import { isSpread } from '../language/placeholder.ts'
import type { EnqueueStep } from '../language/program.ts'
import { suggest } from '../language/suggest.ts'
import { isPlainObject } from '../language/values.ts'
import type { LoadedAction } from './load-actions.ts'

/** A follow-up's input is checked when it is queued, after its cause has committed, so catch at deploy what can be. */
export function checkFollowUp({ place, action, input }: EnqueueStep, loaded: LoadedAction[], alsoLive: string[]): void {
  const target = findTarget(place, action, 'to enqueue', loaded, alsoLive)
  if (!target || !isPlainObject(input) || Object.keys(input).some(isSpread)) return
  const schema = fieldOf(target.definition.input)
  for (const key of Object.keys(input)) requireMember(schema, key, `${place}: the input of ${action}`)
  requireFields(place, target, Object.keys(input), 'input')
}

/** Undefined for an action that is live, but that no file defines. */
export function findTarget(
  place: string,
  action: string,
  purpose: string,
  loaded: LoadedAction[],
  alsoLive: string[],
): LoadedAction | undefined {
  const target = loaded.find(({ definition }) => definition.name === action)
  if (target || alsoLive.includes(action)) return target
  const names = [...loaded.map(({ definition }) => definition.name), ...alsoLive]
  throw new UserError(`${place}: there is no action "${action}" ${purpose}. ${suggest(action, names)}`)
}

export function requireFields(place: string, { definition }: LoadedAction, given: string[], where: string): void {
  const schema = fieldOf(definition.input)
  for (const key of fieldNames(schema)) {
    const field = member(schema, key)
    if (!given.includes(key) && !field?.optional && field?.fallback === undefined) {
      throw new UserError(`${place}: ${definition.name} needs the field "${key}". Add it to the ${where}.`)
    }
  }
}
