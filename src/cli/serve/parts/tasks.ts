import type { Engine } from '../../../executions/execute.ts'
import { leaseExpirer } from '../../../tasks/lease.ts'
import { taskOperations } from '../../../tasks/operations.ts'
import { steeringOperations } from '../../../tasks/steer.ts'
import { TaskWatch } from '../../../tasks/watch.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function tasksApi({ database, listener, faults }: Service, engine: Engine): Promise<Part> {
  const watch = new TaskWatch(listener)
  const expirer = leaseExpirer(database, faults)
  return {
    operations: [...taskOperations(engine, watch), ...steeringOperations(database)],
    start: () => expirer.start(),
    stop() {
      watch.stop()
      return expirer.stop()
    },
  }
}
