import { describe, figuresTable } from './figures.ts'
import type { Fixtures } from './fixtures.ts'
import { backlogFor, type Measurement, measure } from './measure.ts'
import type { Options } from './options.ts'
import { targetsTable } from './targets.ts'
import { tune } from './tune.ts'

/** Measures the options' cells, and prints their figures and targets, or each peer's best settings. */
export async function compareOrTune(fixtures: Fixtures, options: Options): Promise<void> {
  if (!options.tune) return compare(fixtures, options)
  for (const cell of options.cells) await tune(fixtures, cell, options, options.rounds)
}

async function compare(fixtures: Fixtures, options: Options): Promise<void> {
  const { cells, rounds } = options
  const all: Measurement[] = []
  for (let round = 1; round <= rounds; round++) {
    // Back and forth, so that a machine that drifts favours nobody.
    for (const cell of round % 2 === 1 ? cells : cells.toReversed()) {
      const measurement = await measure(fixtures, cell, options)
      all.push(measurement)
      console.error(`round ${round}, ${cell.workload}, ${cell.contender.name}: ${describe(measurement)}`)
    }
  }

  const contenders = [...new Set(cells.map(({ contender }) => contender))]
  const names = contenders.map(({ name }) => name)
  const smallerBacklogs = contenders
    .filter(({ backlogShare }) => backlogShare < 1)
    .map((contender) => ` (${contender.name}: ${backlogFor(contender, options)})`)
  console.log(
    `- Backlog ${options.backlog}${smallerBacklogs.join('')}; HTTP for ${options.seconds} s after ${options.warmup} s of warm-up`,
  )
  console.log(`- Rounds: ${rounds}. Figures are medians, with their range. Every effect was counted in the database`)
  console.log(`\n${figuresTable(all, names, options.workloads)}\n\n${targetsTable(all)}`)
}
