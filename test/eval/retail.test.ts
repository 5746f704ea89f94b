import { expect, test } from 'vitest'
import { runEval } from './support.ts'

// After a change to the loop's prompt or tools, run `npm run record-eval`.
test('the retail eval replays with no provider, each trial from the same data', { timeout: 120_000 }, async () => {
  const { code, report } = await runEval(['examples/retail/evals/support.yaml', '--replay', '--json'])
  const same = { error: null, failures: [], passed: 2, change: 'same' }
  expect(report.tasks).toMatchObject([same, same])
  expect(code).toBe(0)
})
