import { existsSync, writeFileSync } from 'node:fs'
import { z } from 'zod'
import { readChecked } from './suite.ts'

const scoreSchema = z
  .strictObject({ passed: z.int().min(0), trials: z.int().min(1) })
  .refine(({ passed, trials }) => passed <= trials, 'More passed than there were trials.')

export type Score = z.infer<typeof scoreSchema>
export type Baseline = Map<string, Score>
export type Change = 'same' | 'improved' | 'tolerated' | 'regressed' | 'new' | 'new_failing' | 'error'

export const isRegression = (change: Change): boolean => change === 'regressed' || change === 'new_failing'

export function readBaseline(file: string): Baseline {
  if (!existsSync(file)) return new Map()
  const schema = z.strictObject({ tasks: z.record(z.string(), scoreSchema) })
  return new Map(Object.entries(readChecked(file, schema).value.tasks))
}

export function writeBaseline(file: string, baseline: Baseline): void {
  writeFileSync(file, `${JSON.stringify({ tasks: Object.fromEntries(baseline) }, null, 2)}\n`)
}

/** A task with no baseline is held to a full pass rate, so that a lost or forgotten file hides no failure. */
export function changeOf(now: Score, before: Score | undefined, tolerance: number): Change {
  const { passed, trials } = before ?? { passed: 1, trials: 1 }
  // One division of whole numbers, so that a fall of exactly the tolerance equals it.
  const fall = (passed * now.trials - now.passed * trials) / (trials * now.trials)
  if (!before) return fall > tolerance ? 'new_failing' : 'new'
  if (fall > 0) return fall > tolerance ? 'regressed' : 'tolerated'
  return fall < 0 ? 'improved' : 'same'
}
