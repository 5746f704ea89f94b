import type { QueryConfig } from 'pg'
import type { Call } from './inputs.ts'

/** The call as one prepared statement. */
export function floorQuery({ action, floor = action, input }: Call): QueryConfig {
  const values = Object.values(input).map((value) => (typeof value === 'object' ? JSON.stringify(value) : value))
  return { name: floor, text: `select public.${floor}(${values.map((_, index) => `$${index + 1}`)})`, values }
}
