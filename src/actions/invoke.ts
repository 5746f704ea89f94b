import type { Readable } from 'node:stream'
import { ActaError } from '../base/errors.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import type { Auditor, Operation } from '../identity/operation.ts'
import { createInputCheck } from './schema/check-input.ts'
import { toStoredSchema } from './schema/to-json-schema.ts'

export type Invoke = (input: unknown, caller: Caller, upload?: Readable) => Promise<unknown>

/** The one way to run an operation. Its input is checked by the same rules as an action's. */
export function invoker(operation: Operation, auditor: Auditor): Invoke {
  const { scopes, name } = operation
  const checkInput = createInputCheck(toStoredSchema(operation.input, 'input'))
  const invoke: Invoke = async (input, caller, upload) => {
    if (!scopes.some((scope) => hasScope(caller, scope))) {
      throw new ActaError('forbidden', `${name} needs a key with the scope ${scopes.join(' or ')}.`)
    }
    return operation.run(checkInput(input), caller, upload)
  }
  const audit = auditor(operation)
  if (!audit) return invoke
  return async (input, caller, upload) => {
    const output = await invoke(input, caller, upload).catch(async (error: unknown) => {
      if (error instanceof ActaError && error.code === 'forbidden') await audit(caller, input, 'forbidden')
      throw error
    })
    await audit(caller, input, 'success', output)
    return output
  }
}
