export const scopes = ['execute', 'read', 'approve', 'admin'] as const
export type Scope = (typeof scopes)[number]

/** Who a key speaks for, and what it may do. */
export interface Caller {
  tenant_id: string
  agent_id: string
  key_id: string
  scopes: Scope[]
  /** Null allows every action. */
  actions: string[] | null
  claims: Record<string, string>
}

export function hasScope(caller: Caller, scope: Scope): boolean {
  return caller.scopes.includes(scope) || caller.scopes.includes('admin')
}

export function mayCall(caller: Caller, action: string): boolean {
  return hasScope(caller, 'execute') && (caller.actions?.includes(action) ?? true)
}
