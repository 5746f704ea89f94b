import { bestSettings, candidates, formatSettings, type PeerName, type Settings } from '../peers/settings.ts'
import { workloads } from '../workloads.ts'
import { describe, medianOf } from './figures.ts'
import type { Fixtures } from './fixtures.ts'
import { type Cell, type Measurement, measure, type Sizes } from './measure.ts'

/** Tries each setting's candidates in turn, keeping the best so far, and prints the winner as a row of the table. */
export async function tune(fixtures: Fixtures, cell: Cell, sizes: Sizes, rounds: number): Promise<void> {
  const { contender, workload } = cell
  if (!(contender.name in candidates)) return
  const peer = contender.name as PeerName

  async function score(settings: Settings): Promise<number> {
    const all: Measurement[] = []
    while (all.length < rounds) all.push(await measure(fixtures, { ...cell, settings }, sizes))
    console.log(`  ${formatSettings(settings)}: ${all.map(describe).join('; ')}`)
    return workloads[workload].connections === 1
      ? -(medianOf(all, peer, workload, 'p50') as number)
      : (medianOf(all, peer, workload, 'perSecond') as number)
  }

  console.log(`\n${peer}, ${workload} [pool, pipeline, concurrency, batch, genericPlans]`)
  let best = cell.settings ?? (bestSettings(peer, workload) as Settings)
  let bestScore = await score(best)
  for (const [name, values] of Object.entries(candidates[peer])) {
    const current = best[name as keyof Settings] ?? false
    if (current === 0) continue
    for (const value of values) {
      if (value === current) continue
      const settings = { ...best, [name]: value }
      const result = await score(settings)
      if (result > bestScore) [best, bestScore] = [settings, result]
    }
  }
  console.log(`best for ${peer}: ${workload}: ${formatSettings(best)}`)
}
