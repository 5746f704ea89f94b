import { createHash } from 'node:crypto'
import stableStringify from 'safe-stable-stringify'
import type { TemplatePart } from '../actions/action-version.ts'
import type { DeployedAction } from '../actions/catalog.ts'
import { ActaError, invalidInput } from '../base/errors.ts'
import type { Caller } from '../identity/caller.ts'
import type { ExecutionError } from './execution.ts'

/** A row for `acta.submit`. */
export interface NewExecution {
  tenant_id: string
  caller_id: string
  claims: Record<string, string> | undefined
  action: string
  action_id: number
  action_version: number
  input: Record<string, unknown>
  state_key: string | undefined
  order_key: string | undefined
  expected_version: number | undefined
  trace_id: string | undefined
  reply_to?: string
  /** A look-up is submitted with its outcome. */
  status?: 'success' | 'failed'
  output?: unknown
  error?: ExecutionError | null
}

/** Hashes in the text form of bytea. */
export interface IdempotencyKeys {
  tenant_id: string
  input_hash: string
  header: string | undefined
  derived: string | undefined
}

export interface CallOptions {
  expected_version?: number
  traceparent?: string
}

/** Keeps an index entry within PostgreSQL's limit. */
const mostKeyBytes = 1000

/** Checks the input, and works out the keys that the action's templates give. */
export function prepare(action: DeployedAction, body: unknown, caller: Caller, options: CallOptions): NewExecution {
  const input = action.checkInput(body)
  const { state, order_key } = action.contract
  const state_key = state ? render(state.key, input, caller) : undefined
  if (options.expected_version !== undefined && state_key === undefined) {
    throw invalidInput([{ path: 'expected_version', message: `"${action.name}" changes no existing state.` }])
  }
  return {
    tenant_id: caller.tenant_id,
    caller_id: caller.agent_id,
    claims: Object.keys(caller.claims).length > 0 ? caller.claims : undefined,
    action: action.name,
    action_id: action.action_id,
    action_version: action.version,
    input,
    state_key,
    order_key: order_key ? render(order_key, input, caller) : undefined,
    expected_version: options.expected_version,
    trace_id: options.traceparent ? traceIdOf(options.traceparent) : undefined,
  }
}

export function idempotencyKeys(
  { name, contract }: DeployedAction,
  { tenant_id, caller_id, input }: NewExecution,
  header: string | undefined,
): IdempotencyKeys | undefined {
  if (header === undefined && !contract.idempotency) return undefined
  const fields = contract.idempotency?.map((field) => [field.path, readField(input, field) ?? null])
  return {
    tenant_id,
    input_hash: hash(input),
    header: header === undefined ? undefined : hash(['header', name, caller_id, header]),
    // With every field left out there is nothing to tell one request from another.
    derived: fields?.some(([, value]) => value !== null) ? hash(['derived', name, fields]) : undefined,
  }
}

/** Object keys are sorted first, since a model's retry may order them differently. */
function hash(value: object): string {
  return `\\x${createHash('sha256').update(stableStringify(value)).digest('hex')}`
}

function readField(root: object, { path, lowercase }: { path: string[]; lowercase?: true }): unknown {
  let value: unknown = root
  for (const key of path) value = value && Object.hasOwn(value, key) ? Reflect.get(value as object, key) : undefined
  return lowercase && typeof value === 'string' ? value.toLowerCase() : value
}

/** Gives nothing for a key that only the output completes. */
function render(template: TemplatePart[], input: object, caller: Caller): string | undefined {
  let key = ''
  for (const part of template) {
    if (typeof part === 'string') key += part
    else if (part.source === 'output') return undefined
    else {
      const value = readField(part.source === 'input' ? input : caller, part)
      if (value === undefined) throw new ActaError('forbidden', `This action needs a key with ${part.path.join('.')}.`)
      key += value
      if (Buffer.byteLength(key) > mostKeyBytes) {
        throw invalidInput([
          { path: part.path.join('.'), message: `Too long for a key of at most ${mostKeyBytes} bytes.` },
        ])
      }
    }
  }
  return key
}

/** W3C Trace Context says to ignore a header that is not valid. */
function traceIdOf(traceparent: string): string | undefined {
  return /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:-|$)/.exec(traceparent)?.[1]
}
