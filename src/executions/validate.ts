import { z } from 'zod'
import type { DeployedAction } from '../actions/catalog.ts'
import type { SharedPool } from '../db/shared-pool.ts'
import { executionErrorSchema } from './execution.ts'
import { look } from './look.ts'
import type { NewExecution } from './prepare.ts'

export const validationSchema = z
  .object({
    valid: z.boolean(),
    preconditions: z.array(
      z.object({
        name: z.string(),
        passed: z.boolean().nullable().describe('Null where it was not reached.'),
        message: z.string().nullable().describe('Why it is false.'),
      }),
    ),
    error: executionErrorSchema.optional().describe('What stopped the check, if not a false precondition.'),
  })
  .meta({ id: 'Validation' })

export async function validate(
  reads: SharedPool,
  action: DeployedAction,
  execution: NewExecution,
): Promise<z.infer<typeof validationSchema>> {
  const { error } = await look(reads, action, execution, 'preconditions')
  const names = action.contract.preconditions.map(({ name }) => name)
  const stoppedAt = error ? names.indexOf(error.precondition ?? '') : names.length
  return {
    valid: !error,
    preconditions: names.map((name, index) => ({
      name,
      passed: index > stoppedAt ? null : index < stoppedAt,
      message: error && index === stoppedAt ? error.message : null,
    })),
    error: error && stoppedAt < 0 ? error : undefined,
  }
}
