import { z } from 'zod'

export function wholeNumber(least: number, most: number): z.ZodType<number> {
  const error = `must be a whole number from ${least} to ${most}.`
  return z.coerce.number(error).int(error).min(least, error).max(most, error)
}
