import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { SlowActions } from '../../src/worker/slow-actions.ts'

let slow
beforeEach(() => {
  vi.useFakeTimers({ toFake: ['performance'] })
  slow = new SlowActions()
})
afterEach(() => vi.useRealTimers())

function overrunTwoGroups() {
  slow.ranInGroup('pay', 15)
  slow.ranInGroup('pay', 15)
}

function quickRunsToClear() {
  let runs = 0
  for (; slow.has('pay'); runs++) slow.ranAlone('pay', 1)
  return runs
}

test('an action that a busy machine makes slow is soon cleared, and then trusted for a while', () => {
  for (let round = 0; round < 5; round++) {
    overrunTwoGroups()
    expect(slow.isOnTrial('pay')).toBe(true)
    slow.ranAlone('pay', 15)
    expect(quickRunsToClear()).toBe(10)
    overrunTwoGroups()
    expect(slow.list()).toEqual([])
    vi.advanceTimersByTime(30_000)
  }
})

test('an action that keeps stopping groups needs ever more proof, until it is forgiven', () => {
  const stopGroup = () => {
    slow.stoppedGroup('pay')
    return quickRunsToClear()
  }
  expect(Array.from({ length: 5 }, stopGroup)).toEqual([3, 24, 192, 1000, 1000])
  slow.stoppedGroup('pay')
  for (let run = 0; run < 999; run++) slow.ranAlone('pay', 1)
  slow.ranAlone('pay', 2000)
  expect(quickRunsToClear()).toBe(1000)
  vi.advanceTimersByTime(60_000)
  expect(stopGroup()).toBe(3)
})

test('an action that is always slow skips its trials, until a run is quick', () => {
  slow.stoppedGroup('pay')
  for (let run = 0; run < 8; run++) slow.ranAlone('pay', 50)
  expect([slow.has('pay'), slow.isOnTrial('pay')]).toEqual([true, false])
  slow.ranAlone('pay', 1)
  expect(slow.isOnTrial('pay')).toBe(true)
})
