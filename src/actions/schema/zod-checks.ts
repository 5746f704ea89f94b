import type { z } from 'zod'
import { codeFormats } from './code-formats.ts'

/** The fields of Zod's many check definitions that decide whether one can be stored. */
export interface CheckDefinition {
  check: string
  format?: string
  pattern?: RegExp
  value?: unknown
  position?: number
  hostname?: RegExp
  protocol?: RegExp
  normalize?: boolean
  fn?: unknown
}

/** A format such as `z.uuid()` is its own first check. */
export function checksOf(schema: z.core.$ZodType): CheckDefinition[] {
  const own = schema._zod.traits.has('$ZodCheck') ? [schema] : []
  return [...own, ...(schema._zod.def.checks ?? [])].map((check) => check._zod.def as CheckDefinition)
}

/** The JSON Schema name of a check's format, if only code can check it. A custom format (`fn`) may borrow any name. */
export function codeFormatOf({ format, fn }: CheckDefinition): string | undefined {
  const name = format === 'url' ? 'uri' : format
  return name && !fn && Object.hasOwn(codeFormats, name) ? name : undefined
}

export function patternsOf(schema: z.core.$ZodType): RegExp[] {
  if (schema._zod.def.type === 'template_literal') return [schema._zod.pattern as RegExp]
  return checksOf(schema).flatMap((check) => (check.pattern && !codeFormatOf(check) ? [check.pattern] : []))
}
