import type { ActionContract, ActionKind } from '../action-version.ts'
import type { Privilege } from '../language/define-action.ts'

/** By the effect's strongest write, since an update or a delete often inserts an audit row too. */
export function deriveKind(readOnly: boolean, writes: Set<Privilege>, state: ActionContract['state']): ActionKind {
  if (readOnly) return 'read'
  if (writes.has('delete')) return 'delete'
  if (writes.has('update')) return 'update'
  return writes.has('insert') || state?.from?.every((step) => step === null) ? 'create' : 'update'
}
