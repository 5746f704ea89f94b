import { createHash } from 'node:crypto'
import stableStringify from 'safe-stable-stringify'
import type { ActionVersion } from '../actions/action-version.ts'
import { ActaError } from '../base/errors.ts'
import type { Caller, Rate } from '../identity/caller.ts'
import { readField } from './keys.ts'
import type { NewExecution } from './prepare.ts'

/** What `acta.pass_gates` must decide before a call is accepted. Hashes are in the text form of bytea. */
export interface Gate {
  tenant_id: string
  sent_hash?: string
  input_hash?: string
  header?: string
  derived?: string
  rates?: (Rate & { subject: string })[]
  backlog_limit?: number
}

/** A call as its sender wrote it. */
export interface Sent {
  input: unknown
  idempotency_key?: string
}

export type Verdict = 'accepted' | 'replayed' | 'mismatch' | 'rate_limited' | 'backlog_full'

/** A call with no idempotency key and no limit has no gate, and so costs nothing here. */
export function gateFor(
  action: ActionVersion,
  row: NewExecution,
  sent: Sent,
  caller: Pick<Caller, 'agent_id' | 'rate_limit' | 'backlog_limit'>,
): Gate | undefined {
  const rates = [
    ...(caller.rate_limit ? [{ ...caller.rate_limit, subject: `agent ${caller.agent_id}` }] : []),
    ...(action.contract.rate_limit ? [{ ...action.contract.rate_limit, subject: `action ${action.name}` }] : []),
  ]
  const backlog_limit = caller.backlog_limit ?? undefined
  const keys = idempotencyKeys(action, row, sent)
  if (!keys && rates.length === 0 && backlog_limit === undefined) return undefined
  return { tenant_id: row.tenant_id, ...keys, rates: rates.length > 0 ? rates : undefined, backlog_limit }
}

export function idempotencyKeys(
  { name, contract }: ActionVersion,
  { caller_id, input }: NewExecution,
  { input: sentInput, idempotency_key: header }: Sent,
): Pick<Gate, 'sent_hash' | 'input_hash' | 'header' | 'derived'> | undefined {
  const fields = contract.idempotency?.map((field) => [field.path, readField(input, field) ?? null])
  // With every field left out there is nothing to tell one request from another.
  const derives = fields?.some(([, value]) => value !== null)
  if (header === undefined && !derives) return undefined
  const sent_hash = hashInput(sentInput)
  return {
    sent_hash,
    // The check returns the very object that it was given unless it fills in or reads something.
    input_hash: input === sentInput ? sent_hash : hashInput(input),
    header: header === undefined ? undefined : hashHeader(name, caller_id, header),
    derived: derives ? hash(['derived', name, fields]) : undefined,
  }
}

export const hashInput = (input: unknown): string => hash([input])

export const hashHeader = (action: string, agentId: string, header: string): string =>
  hash(['header', action, agentId, header])

/** Object keys are sorted first, since a model's retry may order them differently. */
function hash(value: object): string {
  return `\\x${createHash('sha256').update(stableStringify(value)).digest('hex')}`
}

export function refusalFor(verdict: Exclude<Verdict, 'accepted' | 'replayed'>, waitSeconds: number | null): ActaError {
  if (verdict === 'mismatch') {
    return new ActaError('idempotency_mismatch', 'An earlier call had the same idempotency key and other input.')
  }
  if (verdict === 'backlog_full')
    return new ActaError(verdict, 'This tenant has as many unfinished executions as it may.')
  if (waitSeconds === null) return new ActaError(verdict, 'A rate limit is used up.')
  const retry_after = Math.max(1, Math.ceil(waitSeconds))
  return new ActaError(verdict, `A rate limit is used up. Try again in ${retry_after} s.`, { retry_after })
}
