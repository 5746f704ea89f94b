const digitsPerBucket = 12
const bucketsPerDecade = 24
const firstEdgeMs = 0.1

/** The most that a latency in the bucket can be. `acta.roll_up_stats` fills them. */
export function edgeMs(bucket: number): number {
  return firstEdgeMs * 10 ** (bucket / bucketsPerDecade)
}

/** Latencies, counted in buckets whose edges grow by a tenth each. */
export class Histogram {
  readonly #counts: number[] = []
  readonly count: number

  /** `digits` is a `histogram` column, or a sum of them. The last digits are the first bucket. */
  constructor(digits: string) {
    for (let end = digits.length; end > 0; end -= digitsPerBucket) {
      this.#counts.push(Number(digits.slice(Math.max(0, end - digitsPerBucket), end)))
    }
    this.count = this.countThrough(this.#counts.length)
  }

  countThrough(bucket: number): number {
    return this.#counts.slice(0, bucket + 1).reduce((sum, count) => sum + count, 0)
  }

  /** By nearest rank. The harmonic mean of a bucket's edges is within 4.8% of anything between them. */
  percentileMs(percent: number): number | null {
    if (this.count === 0) return null
    let rank = Math.ceil((percent * this.count) / 100)
    const bucket = this.#counts.findIndex((count) => {
      rank -= count
      return rank <= 0
    })
    return Number((2 / (1 / edgeMs(bucket - 1) + 1 / edgeMs(bucket))).toPrecision(4))
  }
}
