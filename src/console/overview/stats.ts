import type { components } from '../../client/index.ts'

export type Stats = components['schemas']['Stats']

export const formatCount = (count: number): string => count.toLocaleString()

/** Rounded down, so that 100% means all. */
export const formatShare = (part: number, whole: number): string =>
  whole === 0 ? '–' : `${(Math.floor((1000 * part) / whole) / 10).toLocaleString()}%`
