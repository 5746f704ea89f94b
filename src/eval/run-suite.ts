import type { ChatModels } from '../models/chat.ts'
import { type Baseline, type Change, changeOf, type Score } from './baseline.ts'
import type { WithStage } from './stage.ts'
import type { Suite } from './suite.ts'
import { runTrial } from './trial.ts'
import { WatchedModels } from './watched-models.ts'

export interface TaskReport extends Score {
  name: string
  pass_rate: number | null
  baseline: Score | null
  change: Change
  tokens: number
  failures: { trial: number; faults: string[] }[]
  error: string | null
}

export interface Run {
  suite: Suite
  baseline: Baseline
  withStage: WithStage
  modelsFor(task: string, trial: number): ChatModels
  onTrial(task: string, trial: number, verdict: string): void
  signal: AbortSignal
}

export async function runSuite(run: Run): Promise<TaskReport[]> {
  const reports: TaskReport[] = []
  for (const [index, { name }] of run.suite.tasks.entries()) reports.push(await runTask(run, index, name))
  return reports
}

/** An error ends the task's trials, since a rate over the rest would not be comparable. */
async function runTask(run: Run, index: number, name: string): Promise<TaskReport> {
  const { suite, signal } = run
  const score: Score = { passed: 0, trials: suite.trials }
  const failures: TaskReport['failures'] = []
  let error: string | null = null
  let tokens = 0
  for (let trial = 1; trial <= suite.trials && error === null; trial++) {
    const models = new WatchedModels(run.modelsFor(name, trial - 1))
    const verdict = await run.withStage(index, models, (stage) => runTrial(suite, index, stage, models, signal))
    tokens += models.tokens
    if ('error' in verdict) error = `Trial ${trial}: ${verdict.error}`
    else if (verdict.faults.length > 0) failures.push({ trial, faults: verdict.faults })
    else score.passed++
    run.onTrial(name, trial, 'error' in verdict ? 'error' : verdict.faults.length > 0 ? 'failed' : 'passed')
  }
  const before = run.baseline.get(name)
  const change = error ? 'error' : changeOf(score, before, suite.tolerance)
  const pass_rate = error ? null : score.passed / score.trials
  return { name, ...score, pass_rate, baseline: before ?? null, change, tokens, failures, error }
}
