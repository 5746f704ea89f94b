import { invalidInput } from '../../base/errors.ts'

export const periodNames = ['minute', 'hour', 'day'] as const
export type PeriodName = (typeof periodNames)[number]

/** A row of `acta.stats_periods`. Times here are milliseconds since 1970. */
export interface Period {
  period: PeriodName
  ms: number
  /** Null if it is kept for ever. */
  kept_since: number | null
}

/** `to` is not in it. */
export interface Range {
  from: number
  to: number
}

export const mostPoints = 750

const floorTo = (time: number, { ms }: Period): number => Math.floor(time / ms) * ms
const ceilTo = (time: number, { ms }: Period): number => Math.ceil(time / ms) * ms
const isKept = (time: number, { kept_since }: Period): boolean => kept_since === null || time >= kept_since

/** Moves each end outwards, to an edge of the shortest period that is still kept there. `periods` start with the shortest. */
export function widen({ from, to }: Range, periods: Period[]): Range {
  const shortestAt = (time: number): Period => periods.find((period) => isKept(floorTo(time, period), period)) as Period
  // The end is read from the start of its day and of its hour, so it is those that must still be kept.
  const endPeriod = periods.find((period, index) => isKept(floorTo(to, periods[index + 1] ?? period), period)) as Period
  return { from: floorTo(from, shortestAt(from)), to: ceilTo(to, endPeriod) }
}

/** The same, for a series with a point for each `step`. */
export function widenToSteps({ from, to }: Range, step: Period): Range {
  const range = { from: floorTo(from, step), to: ceilTo(to, step) }
  const points = (range.to - range.from) / step.ms
  const refuse = (cause: string): Error =>
    invalidInput([{ path: 'interval', message: `${cause} Choose a longer interval, or a later from.` }])
  if (points > mostPoints) throw refuse(`That is ${points} points, and a series has at most ${mostPoints}.`)
  if (!isKept(from, step)) {
    throw refuse(`Counts by the ${step.period} go back to ${new Date(step.kept_since as number).toISOString()}.`)
  }
  return range
}

/** Covers a widened range with the fewest rows: whole days in the middle, then hours and minutes at the ends. */
export function cover({ from, to }: Range, periods: Period[]): (Range & { period: PeriodName })[] {
  const longest = periods.at(-1)
  if (!longest || from >= to) return []
  const shorter = periods.slice(0, -1)
  const middle = { from: ceilTo(from, longest), to: floorTo(to, longest) }
  if (middle.from >= middle.to) return cover({ from, to }, shorter)
  return [
    ...cover({ from, to: middle.from }, shorter),
    { ...middle, period: longest.period },
    ...cover({ from: middle.to, to }, shorter),
  ]
}
