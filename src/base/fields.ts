import { z } from 'zod'

/** Text in a path, a query or a header. PostgreSQL can hold no NUL. */
export const text: z.ZodString = z
  .string()
  .min(1)
  .max(1024)
  .regex(/^[^\0]*$/)

export const timestamp: z.ZodType<string> = z.string().meta({ format: 'date-time' })

/** A time that a caller gives. PostgreSQL has no year 0, and no offset past 15 hours. */
export const instant: z.ZodISODateTime = z.iso.datetime({ offset: true }).regex(/^[1-9].*(Z|[+-](0\d|1[0-5]):\d\d)$/)

export const jsonObject: z.ZodType<Record<string, unknown>> = z.record(z.string(), z.unknown())

export const pageSize: z.ZodDefault<z.ZodInt> = z.int().min(1).max(200).default(50)

export interface Page<Item> {
  items: Item[]
  next_cursor: string | null
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), next_cursor: z.string().nullable() })
}

export const stepBudget: z.ZodInt = z.int().min(1).max(10_000)

/** Where a scan in the order of ids begins. */
export const lowestId = '00000000-0000-0000-0000-000000000000'
