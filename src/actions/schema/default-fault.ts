import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'

/** Why a default cannot be stored, if it cannot. */
export function defaultFault(definition: z.core.$ZodDefaultDef | z.core.$ZodPrefaultDef): string | undefined {
  const read = (): unknown => definition.defaultValue
  if (usesGlobal('Date', read) || usesGlobal('Math', read) || !isDeepStrictEqual(read(), read())) {
    return (
      'a default computed by a function would be frozen at deploy. Make the field optional and fill it in SQL, ' +
      'with coalesce() and now() or gen_random_uuid().'
    )
  }
  if (!z.json().safeParse(read()).success) return 'its default is not a JSON value. Use one that is.'
  if (!z.safeParse(definition.innerType, read()).success) {
    return `its default, ${JSON.stringify(read())}, does not fit its own schema. Change it, or use .optional().`
  }
  return undefined
}

/**
 * Zod hides a default's function behind a getter, so only its behaviour shows. Reading twice is not enough:
 * today's date, or a coin toss, may come out the same.
 */
function usesGlobal(name: 'Date' | 'Math', run: () => unknown): boolean {
  const original = Object.getOwnPropertyDescriptor(globalThis, name) as PropertyDescriptor
  const value = globalThis[name]
  let used = false
  const get = (): unknown => {
    used = true
    return value
  }
  Object.defineProperty(globalThis, name, { get, configurable: true })
  try {
    run()
  } finally {
    Object.defineProperty(globalThis, name, original)
  }
  return used
}
