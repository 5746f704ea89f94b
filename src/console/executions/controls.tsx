import type { ReactNode } from 'react'
import { useNavigate } from 'react-router'
import { RefusedError, unwrap } from '../../client/index.ts'
import { ChangeButton } from '../ui/change.tsx'
import { useSession } from '../ui/session.ts'
import { type Execution, isFinal } from './queries.ts'

/** A new execution that has failed already is still the one to show. */
function startedAnyway(error: unknown): Execution {
  if (error instanceof RefusedError && error.problem.execution) return error.problem.execution as Execution
  throw error
}

export function Controls({ execution, reversible }: { execution: Execution; reversible: boolean }): ReactNode {
  const { http, me, may } = useSession()
  const navigate = useNavigate()
  const { execution_id: id, action, caller_id, status, origin, batch_id, saga_id } = execution
  if (!may('admin') && !(may('execute') && caller_id === me.agent_id)) return null
  const params = { path: { id } }
  const mayCall = me.actions?.includes(action) ?? true
  const hasFailed = status === 'failed' || (status === 'cancelled' && origin === 'retry')
  const open = ({ execution_id }: Execution): void => void navigate(`/executions/${execution_id}`)
  return (
    <>
      {!isFinal(execution) && (
        <ChangeButton
          label="Cancel"
          color="red"
          confirm="It stops, and has no effect. A cancelled execution cannot be resumed."
          done="Cancelled."
          run={async () => unwrap(await http.POST('/executions/{id}/cancel', { params }))}
        />
      )}
      {mayCall && hasFailed && (origin === 'rollback' || !(batch_id ?? saga_id)) && (
        <ChangeButton
          label="Retry"
          confirm={`This runs the same input again as ${caller_id}, as a new execution.`}
          run={() => http.POST('/executions/{id}/retry', { params }).then(unwrap).catch(startedAnyway)}
          onDone={open}
        />
      )}
      {mayCall && reversible && (
        <ChangeButton
          label="Roll back"
          color="red"
          confirm="This runs the action's rollback, which cannot itself be undone. Follow-ups are not cancelled."
          run={() => http.POST('/executions/{id}/rollback', { params }).then(unwrap).catch(startedAnyway)}
          onDone={open}
        />
      )}
    </>
  )
}
