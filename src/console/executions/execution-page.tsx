import { Alert, Badge, SimpleGrid, Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { useParams } from 'react-router'
import { Decision, RequestPreview } from '../approvals/decision.tsx'
import { Json, JsonDiff } from '../ui/code.tsx'
import { useLive } from '../ui/live.tsx'
import { Facts, Page, Section } from '../ui/page.tsx'
import { Failure, Loaded } from '../ui/query-states.tsx'
import { useSession } from '../ui/session.ts'
import { type Column, DataTable } from '../ui/table.tsx'
import { Copy, formatMs, Id, msBetween, Status, Time, To } from '../ui/values.tsx'
import { Caused, Messages } from './consequences.tsx'
import { Controls } from './controls.tsx'
import { type Execution, isFinal, useDetails, useExecution } from './queries.ts'

const back = { to: '/executions', label: 'Executions' }
const causes: Partial<Record<Execution['origin'], string>> = { retry: 'Retry of', rollback: 'Rollback of' }

const attemptColumns: Column<Execution['attempt_errors'][number]>[] = [
  { title: 'Attempt', cell: ({ attempt }) => attempt },
  { title: 'Code', minor: true, cell: ({ code }) => code },
  { title: 'Error', cell: ({ message }) => message },
  { title: 'Failed', right: true, cell: ({ failed_at }) => <Time at={failed_at} /> },
]

const linkTo = (id: string | null | undefined): ReactNode => (id ? <Id id={id} to={`/executions/${id}`} /> : null)

function ExecutionView({ execution }: { execution: Execution }): ReactNode {
  const { may } = useSession()
  const details = useDetails(execution)
  const { execution_id: id, action, status, error, approval, origin, trace_id, state_key } = execution
  const { description, task, state, rollback, reversible = false } = details.data ?? {}
  const isRequest = status === 'awaiting_approval'
  const mayBrowse = may('read', 'execute')
  useLive(details.refetch, (record) => record.trace_id === trace_id)
  return (
    <Page
      title={action}
      about={description ?? '\u00a0'}
      back={isRequest ? { to: '/approvals', label: 'Approvals' } : back}
      badge={
        <>
          <Status status={status} />
          {rollback?.status === 'success' && <Badge color="gray">rolled back</Badge>}
        </>
      }
      actions={<Controls execution={execution} reversible={reversible} />}
    >
      {details.error && <Failure error={details.error} retry={details.refetch} />}
      {error && (
        <Alert
          color={status === 'failed' ? 'red' : 'gray'}
          title={[error.code, error.precondition].filter(Boolean).join(': ')}
        >
          {error.message}
        </Alert>
      )}
      {task && (
        <Section title="Called for this task">
          <Text>
            <To to={`/tasks/${task.task_id}`}>{task.goal}</To>
          </Text>
        </Section>
      )}
      <Section title="Summary">
        <Facts
          facts={{
            [isRequest ? 'Asked by' : 'Agent']: (
              <To to={`/executions?${new URLSearchParams({ caller_id: execution.caller_id })}`}>
                {execution.caller_id}
              </To>
            ),
            Action: mayBrowse ? (
              <To to={`/actions/${action}`}>Version {execution.action_version}</To>
            ) : (
              `Version ${execution.action_version}`
            ),
            Accepted: <Time at={execution.created_at} />,
            Due: execution.run_at && <Time at={execution.run_at} />,
            Took: execution.finished_at && formatMs(msBetween(execution.created_at, execution.finished_at)),
            Attempts: execution.attempts,
            Origin: origin,
            Id: (
              <>
                <Id id={id} /> <Copy text={id} label="Copy the id" />
              </>
            ),
            Trace: <Id id={trace_id} to={mayBrowse ? `/traces/${trace_id}` : undefined} />,
            State:
              state && state_key ? <To to={`/states/${encodeURIComponent(state_key)}`}>{state_key}</To> : state_key,
            [causes[origin] ?? 'Caused by']: origin === 'schedule' ? null : linkTo(execution.parent_id),
            Batch: linkTo(execution.batch_id),
            Saga: linkTo(execution.saga_id),
            Rollback: linkTo(rollback?.execution_id),
            'Request expires': isRequest ? <Time at={approval?.expires_at} /> : null,
            [approval?.decision === 'rejected' ? 'Rejected by' : 'Approved by']: approval?.decided_by,
            Decided: approval?.decided_at && <Time at={approval.decided_at} />,
            Note: approval?.note,
          }}
        />
      </Section>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Section title="Input">
          <Json value={execution.input} />
        </Section>
        {isRequest ? (
          // The details can push it down the page, so it waits for them.
          !details.isPending && <Decision execution={execution} />
        ) : (
          <Section title="Output">
            {execution.output === null ? (
              <Text c="dimmed">{isFinal(execution) ? 'None.' : 'None yet.'}</Text>
            ) : (
              <Json value={execution.output} />
            )}
          </Section>
        )}
      </SimpleGrid>
      {isRequest && <RequestPreview execution={execution} />}
      {state && (
        <Section title={state.before ? `State, version ${state.version - 1} to ${state.version}` : 'State, created'}>
          <JsonDiff before={state.before} after={state.after} />
        </Section>
      )}
      {execution.attempt_errors.length > 0 && (
        <Section title="Failed attempts">
          <DataTable
            label="Failed attempts"
            columns={attemptColumns}
            items={execution.attempt_errors}
            rowKey={({ attempt, failed_at }) => `${attempt} ${failed_at}`}
          />
        </Section>
      )}
      {status === 'success' && mayBrowse && <Messages id={id} />}
      {isFinal(execution) && <Caused id={id} />}
    </Page>
  )
}

export function ExecutionPage(): ReactNode {
  const { id = '' } = useParams()
  const query = useExecution(id)
  const view = <Loaded query={query}>{(execution) => <ExecutionView key={id} execution={execution} />}</Loaded>
  return query.data ? (
    view
  ) : (
    <Page title="Execution" back={back}>
      {view}
    </Page>
  )
}
