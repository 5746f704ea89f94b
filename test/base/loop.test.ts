import { expect, onTestFinished, test, vi } from 'vitest'
import { chore } from '../../src/base/loop.ts'

test('a chore goes on while more is left, and rests when done or after a fault', async () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const fault = new Error('The database is gone.')
  const step = vi.fn().mockResolvedValueOnce(true).mockResolvedValueOnce(false).mockRejectedValueOnce(fault)
  const report = vi.fn()
  const loop = chore({ report }, 'Could not sweep', 1000, step)
  const stepsAfter = (ms) => vi.advanceTimersByTimeAsync(ms).then(() => step.mock.calls.length)

  loop.start()
  expect(await stepsAfter(999)).toBe(2)
  expect(await stepsAfter(1)).toBe(3)
  expect(report.mock.calls).toEqual([['Could not sweep', fault]])
  expect(await stepsAfter(999)).toBe(3)
  expect(await stepsAfter(1)).toBe(4)
  await loop.stop()
  expect(await stepsAfter(5000)).toBe(4)
})
