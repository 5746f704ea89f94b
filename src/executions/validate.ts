import { z } from 'zod'
import type { DeployedAction } from '../actions/catalog.ts'
import type { SharedPool } from '../db/shared-pool.ts'
import { executionErrorSchema } from './execution.ts'
import { type Look, look } from './look.ts'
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
    needs_approval: z.boolean(),
    error: executionErrorSchema.optional().describe('What stopped the check, if not a false precondition.'),
  })
  .meta({ id: 'Validation' })

type Validation = z.infer<typeof validationSchema>

export async function validate(
  reads: SharedPool,
  action: DeployedAction,
  execution: NewExecution,
): Promise<Validation> {
  return describeCheck(action, await look(reads, action, execution, 'check'))
}

export function describeCheck(action: DeployedAction, { error, approval_ms }: Look): Validation {
  const names = action.contract.preconditions.map(({ name }) => name)
  const stoppedAt = error ? names.indexOf(error.precondition ?? '') : names.length
  return {
    valid: !error,
    preconditions: names.map((name, index) => ({
      name,
      passed: index > stoppedAt ? null : index < stoppedAt,
      message: error && index === stoppedAt ? error.message : null,
    })),
    needs_approval: approval_ms !== null,
    error: error && stoppedAt < 0 ? error : undefined,
  }
}
