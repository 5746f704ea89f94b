import type { Generated } from 'kysely'
import type { JsonSchema } from '../base/json.ts'

export const executionStatuses = ['awaiting_approval', 'pending', 'running', 'success', 'failed', 'cancelled'] as const
export type ExecutionStatus = (typeof executionStatuses)[number]

export const executionOrigins = ['api', 'retry', 'rollback', 'chain', 'sql', 'schedule', 'outbox'] as const

/** The columns that TypeScript reads or writes. `migrations/` has them all. */
export interface Tables {
  'acta.tenants': { tenant_id: string; backlog_limit: number | null; created_at: Generated<Date> }
  'acta.agents': { tenant_id: string; agent_id: string; rate_limit: { max: number; seconds: number } | null }
  'acta.api_keys': {
    tenant_id: string
    key_id: string
    agent_id: string
    key_hash: Buffer
    scopes: string[]
    actions: string[] | null
    claims: Record<string, string>
    created_at: Generated<Date>
    revoked_at: Date | null
  }
  'acta.actions': {
    action_id: Generated<number>
    name: string
    version: number
    description: string
    input_schema: JsonSchema
    output_schema: JsonSchema | null
    contract: unknown
    precondition_sql: string
    effect_sql: string
    read_only: boolean
    timeout_ms: number
    max_attempts: number
    backoff_ms: number
    definition_hash: string
  }
  'acta.current_actions': { name: string; action_id: number; removed_at: Date | null; concurrency: number | null }
  'acta.agent_states': {
    tenant_id: string
    state_key: string
    version: string
    state_data: Record<string, unknown>
    state_hash: Buffer
    kind: 'action' | 'conversation' | 'snapshot'
    updated_at: Date
  }
  'acta.state_transitions': {
    tenant_id: string
    state_key: string
    version: string
    execution_id: string
    action: string
    caller_id: string
    from_step: string | null
    to_step: string | null
    patch: Record<string, unknown>
    from_hash: Buffer | null
    to_hash: Buffer
    created_at: Date
  }
  'acta.action_executions': {
    tenant_id: string
    execution_id: string
    trace_id: string
    action: string
    action_version: number
    status: ExecutionStatus
    input: Record<string, unknown>
    output: unknown
    error: { code: string; message: string } | null
    attempt_errors: { attempt: number; code: string; message: string; failed_at: string }[] | null
    attempts: number
    priority: number
    run_at: Date | null
    origin: (typeof executionOrigins)[number] | null
    parent_id: string | null
    batch_id: string | null
    saga_id: string | null
    key_id: string | null
    approval: object | null
    claims: Record<string, string> | null
    expected_version: string | null
    caller_id: string
    state_key: string | null
    created_at: Date
    started_at: Date | null
    finished_at: Date | null
  }
}
