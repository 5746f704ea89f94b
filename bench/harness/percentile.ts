/** Interpolates between ranks, so the median of two is their mean. Undefined for no values. */
export function percentile(values: number[], percent: number): number | undefined {
  const sorted = Float64Array.from(values).sort()
  const rank = ((sorted.length - 1) * percent) / 100
  const below = sorted[Math.floor(rank)]
  const above = sorted[Math.ceil(rank)]
  return below === undefined || above === undefined ? undefined : below + (above - below) * (rank % 1)
}
