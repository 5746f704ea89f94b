import { isFinal } from '../../../src/executions/execution.ts'
import { createClients } from '../clients.ts'
import { until } from '../until.ts'
import { planCalls } from '../workload.ts'

const mostCalls = 100_000
const tickMs = 20

/** The chaos test's clients, at a steady rate until `stop`. */
export function startLoad({ perSecond, apis, key, random, signal }) {
  const calls = planCalls(random.fork(), mostCalls)
  const { journal, progress, run } = createClients({ calls, apis, key, random, signal })
  const open = new Set()
  const outcomeTimes = []
  let read = 0
  const ticking = setInterval(() => {
    progress.allowed = Math.min(progress.allowed + (perSecond * tickMs) / 1000, progress.started + perSecond / 4)
    for (const { ref, sent, execution } of journal.slice(read)) {
      if (sent) open.add(ref)
      else if (execution && isFinal(execution.status) && open.delete(ref)) outcomeTimes.push(performance.now())
    }
    read = journal.length
  }, tickMs)
  const running = run()

  return {
    /** Resolves when every call that is under way now has its outcome. */
    async caughtUp() {
      const waiting = [...open]
      await until(() => !waiting.some((ref) => open.has(ref)), signal)
    },
    async serve(count) {
      const target = outcomeTimes.length + count
      await until(() => outcomeTimes.length >= target, signal)
    },
    /** The longest time since then in which no call got an outcome. */
    longestPause(since) {
      const times = [since, ...outcomeTimes.filter((time) => time > since), performance.now()]
      return times.slice(1).reduce((longest, time, index) => Math.max(longest, time - times[index]), 0)
    },
    async stop() {
      calls.length = progress.started
      await running
      clearInterval(ticking)
      return { calls, journal }
    },
  }
}
