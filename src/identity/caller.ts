import { ActaError } from '../base/errors.ts'

export const scopes = ['execute', 'read', 'approve', 'admin'] as const
export type Scope = (typeof scopes)[number]

/** At most `max` calls in any span of `seconds`. */
export interface Rate {
  max: number
  seconds: number
}

/** Who a key speaks for, and what it may do. */
export interface Caller {
  tenant_id: string
  agent_id: string
  key_id: string
  scopes: Scope[]
  /** Null allows every action. */
  actions: string[] | null
  claims: Record<string, string>
  /** The agent's. */
  rate_limit: Rate | null
  /** The tenant's. */
  backlog_limit: number | null
  /** Whether the client has hung up, so that no answer can reach it. */
  hasLeft?(): boolean
}

export function hasScope(caller: Caller, scope: Scope): boolean {
  return caller.scopes.includes(scope) || caller.scopes.includes('admin')
}

export function allowsAction(caller: Caller, action: string): boolean {
  return caller.actions?.includes(action) ?? true
}

export function mayCall(caller: Caller, action: string): boolean {
  return hasScope(caller, 'execute') && allowsAction(caller, action)
}

export function requireMayCall(caller: Caller, action: string): void {
  if (!mayCall(caller, action)) throw new ActaError('forbidden', `This key may not call "${action}".`)
}
