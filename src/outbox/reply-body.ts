import { ExactNumber, parseJson } from '../base/json.ts'
import { storable } from '../base/storable.ts'

/** Leaves room under the limit on an action's input, of which a reply becomes part. */
const deepest = 60

function clean(value: unknown, depth: number): unknown {
  if (typeof value === 'string') return storable(value)
  if (value instanceof ExactNumber) return value.digits
  if (typeof value !== 'object' || value === null) return value
  if (depth === deepest) throw new RangeError('Nested too deep.')
  if (Array.isArray(value)) return value.map((item) => clean(item, depth + 1))
  const entries = Object.entries(value).filter(([key]) => key !== '__proto__')
  return Object.fromEntries(entries.map(([key, item]) => [storable(key), clean(item, depth + 1)]))
}

/** Whatever a receiver says, as a value that PostgreSQL and an action's input can hold. */
export function readReplyBody(bytes: Buffer): unknown {
  if (bytes.length === 0) return null
  const text = new TextDecoder().decode(bytes)
  try {
    return clean(parseJson(text), 0)
  } catch {
    return storable(text)
  }
}
