import { UserError } from '../../base/user-error.ts'
import { fieldNames, fieldOf, member, requireMember } from '../language/field.ts'
import { isSpread } from '../language/placeholder.ts'
import type { EnqueueStep, Step } from '../language/program.ts'
import { suggest } from '../language/suggest.ts'
import { isPlainObject } from '../language/values.ts'
import type { LoadedAction } from './load-actions.ts'

/** A follow-up's input is checked when it is queued, after its cause has committed, so catch at deploy what can be. */
export function checkFollowUps(steps: Step[], loaded: LoadedAction[], alsoLive: string[]): void {
  for (const step of steps) {
    if (step.kind === 'if') checkFollowUps([...step.whenTrue.steps, ...step.whenFalse.steps], loaded, alsoLive)
    if (step.kind !== 'enqueue') continue
    const target = loaded.find(({ definition }) => definition.name === step.action)
    if (target) checkFields(step, target)
    else if (!alsoLive.includes(step.action)) {
      const names = [...loaded.map(({ definition }) => definition.name), ...alsoLive]
      throw new UserError(
        `${step.place}: there is no action "${step.action}" to enqueue. ${suggest(step.action, names)}`,
      )
    }
  }
}

function checkFields({ place, action, input }: EnqueueStep, { definition }: LoadedAction): void {
  if (!isPlainObject(input) || Object.keys(input).some(isSpread)) return
  const schema = fieldOf(definition.input)
  for (const key of Object.keys(input)) requireMember(schema, key, `${place}: the input of ${action}`)
  for (const key of fieldNames(schema)) {
    const field = member(schema, key)
    if (!(key in input) && !field?.optional && field?.fallback === undefined) {
      throw new UserError(`${place}: ${action} needs the field "${key}". Add it to the input.`)
    }
  }
}
