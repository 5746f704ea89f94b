import type { TemplatePart } from '../actions/action-version.ts'
import { ActaError, invalidInput } from '../base/errors.ts'

/** Keeps an index entry within PostgreSQL's limit. */
const mostKeyBytes = 1000

export function readField(root: object, { path, lowercase }: { path: string[]; lowercase?: true }): unknown {
  let value: unknown = root
  for (const key of path) value = value && Object.hasOwn(value, key) ? Reflect.get(value as object, key) : undefined
  return lowercase && typeof value === 'string' ? value.toLowerCase() : value
}

/** Fills in a state key or an order key. Gives nothing for one that only the output completes. */
export function renderKey(template: TemplatePart[], input: object, caller: object): string | undefined {
  let key = ''
  for (const part of template) {
    if (typeof part === 'string') key += part
    else if (part.source === 'output') return undefined
    else {
      const path = part.path.join('.')
      const value = readField(part.source === 'input' ? input : caller, part)
      if (value === undefined) throw new ActaError('forbidden', `This action needs a key with ${path}.`)
      key += value
      if (Buffer.byteLength(key) > mostKeyBytes) {
        throw invalidInput([{ path, message: `Too long for a key of at most ${mostKeyBytes} bytes.` }])
      }
    }
  }
  return key
}
