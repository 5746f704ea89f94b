import { isRegression, type Score } from '../../eval/baseline.ts'
import type { TaskReport } from '../../eval/run-suite.ts'
import { harmless, printRows } from '../print.ts'

export interface Report {
  outcome: 'ok' | 'regression' | 'error'
  tasks: TaskReport[]
  /** In the baseline, but no longer in the file. */
  removed: string[]
  written: string[]
}

const summaries: Record<Report['outcome'], string> = {
  ok: 'No regression.',
  regression: 'Regression. If these rates are right, accept them with --update.',
  error: 'Error: not every task could be judged, so no file was written.',
}

const rate = ({ passed, trials }: Score): string => `${passed}/${trials} (${Math.round((100 * passed) / trials)}%)`

export function printReport({ outcome, tasks, removed, written }: Report): void {
  const rows = tasks.map((task) => ({
    task: task.name,
    passed: task.error ? null : rate(task),
    baseline: task.baseline && rate(task.baseline),
    change: task.change,
    tokens: task.tokens,
  }))
  printRows(rows, false)
  const notes = [
    ...tasks.flatMap(({ name, failures, error }) => [
      ...failures.flatMap(({ trial, faults }) => faults.map((fault) => `${name}: Trial ${trial}: ${fault}`)),
      ...(error ? [`${name}: ${error}`] : []),
    ]),
    ...removed.map((name) => `${name}: It is in the baseline, but no longer in the file.`),
    ...written.map((file) => `Wrote ${file}.`),
  ]
  const accepted = outcome === 'ok' && tasks.some(({ change }) => isRegression(change))
  const summary = accepted ? 'The lower rates are now the baseline.' : summaries[outcome]
  console.log(['', ...notes, summary].map(harmless).join('\n'))
}
