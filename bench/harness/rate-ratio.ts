import { formatNumber } from './format.ts'
import { percentile } from './percentile.ts'

type Rate = () => Promise<number>

/** Measures two rates in turns. Returns the cells of a row: both medians, their ratio, and the verdict. */
export async function rateRatio(usual: Rate, grown: Rate, rounds: number, target: number): Promise<string[]> {
  const sides = [usual, grown].map((rate) => ({ rate, found: [] as number[] }))
  for (let round = 1; round <= rounds; round++) {
    for (const { rate, found } of round % 2 === 1 ? sides : sides.toReversed()) found.push(await rate())
    console.error(`round ${round}: ${sides.map(({ found }) => formatNumber(found.at(-1))).join(' and ')} per second`)
  }
  const [before = 0, after = 0] = sides.map(({ found }) => percentile(found, 50))
  const ratio = after / before
  return [formatNumber(before), formatNumber(after), `${formatNumber(ratio)}×`, ratio >= target ? 'met' : 'missed']
}
