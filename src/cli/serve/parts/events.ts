import type { Engine } from '../../../executions/execute.ts'
import { announcer } from '../../../record/subscriptions/announcer.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function eventsApi(service: Service, engine: Engine): Promise<Part> {
  // The worker loads this file too, and needs none of these.
  const [{ eventOperations }, { StreamHub }, { streamOperation }, { traceOperation }] = await Promise.all([
    import('../../../record/events/operations.ts'),
    import('../../../record/stream/hub.ts'),
    import('../../../record/stream/operation.ts'),
    import('../../../record/trace/operation.ts'),
  ])
  const hub = new StreamHub({ ...service, reads: engine.reads })
  return {
    operations: [...eventOperations(engine), streamOperation(hub), traceOperation(engine.reads)],
    start: () => hub.start(),
    stop: () => hub.stop(),
  }
}

export async function eventsWorker({ database, listener, faults }: Service): Promise<Part> {
  return announcer(database, listener, faults)
}
