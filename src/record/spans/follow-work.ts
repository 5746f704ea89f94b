import { sql } from 'kysely'
import type { FaultLog } from '../../base/log.ts'
import { Loop } from '../../base/loop.ts'
import type { Database } from '../../db/database.ts'
import { advanceFeed } from '../../events/feed.ts'
import { attemptChannel, type DeliveryAttempt } from '../../outbox/attempt-channel.ts'
import type { SpanWriter } from './span-writer.ts'
import { deliverySpan, executionSpans, type FinishedExecution } from './work-spans.ts'

/** Few enough that writing their spans does not hold up the worker's claims. */
const recordsAtOnce = 500

/** Writes the spans of executions from the log, after they have committed, so that running them costs nothing more. */
export async function followWork(
  database: Database,
  spans: SpanWriter,
  faults: FaultLog,
): Promise<{ start(): void; stop(): Promise<void> }> {
  /** Returns whether more are left. */
  async function writeNext(): Promise<boolean> {
    try {
      await advanceFeed(database)
      const [taken] = await database.asEngine(
        sql<{ executions: FinishedExecution[]; more: boolean }>`select * from acta.take_for_spans(${recordsAtOnce})`,
      )
      const kept = taken?.executions.filter(({ trace_id }) => spans.keeps(trace_id)) ?? []
      for (const span of kept.flatMap(executionSpans)) spans.write(span)
      return taken?.more ?? false
    } catch (error) {
      faults.report('Could not read executions for spans', error)
      return false
    }
  }

  const reading = new Loop(async () => {
    if (!(await writeNext())) return 500
    // The feed can wait for a slow collector, where the queue of spans would overflow.
    await spans.flush()
    return 0
  })
  attemptChannel.subscribe((message) => spans.write(deliverySpan(message as DeliveryAttempt)))
  // Places the cursor before this worker runs anything.
  await writeNext()
  return {
    start: () => reading.start(),
    async stop() {
      await reading.stop()
      // What is left after this stays in the feed, for another worker.
      await writeNext()
      await spans.close()
    },
  }
}
