import { z } from 'zod'

export const maxDimensions = 4000
/** The sizes that have an index: see `acta.enable_vectors`. */
const widths = [128, 256, 384, 512, 768, 1024, 1536, 3072, maxDimensions]

export const embeddingSchema = z.array(z.number()).min(1).max(maxDimensions)

export const hasDirection = (values: number[]): boolean => values.some((value) => value !== 0)

/** An endpoint's vector, if it is one that can be compared. */
export function usableVector(answer: unknown): number[] | undefined {
  const { data } = embeddingSchema.safeParse(answer)
  return data && hasDirection(data) ? data : undefined
}

export function widthOf(dimensions: number): number {
  return widths.find((width) => width >= dimensions) ?? maxDimensions
}

/** Scales to length 1 and pads with zeros to an index's width. Neither changes a cosine. */
export function toStored(values: number[]): string {
  // Dividing by the largest first keeps the squares from overflowing or vanishing.
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0)
  const length = Math.sqrt(values.reduce((sum, value) => sum + (value / largest) ** 2, 0))
  const scaled = values.map((value) => Math.round((value / largest / length) * 1e6) / 1e6)
  return scaled.join() + ',0'.repeat(widthOf(values.length) - values.length)
}
