import type { Session } from '../ui/session.ts'

const forApprovers = ['', 'executions', 'approvals']

/** Whether the area at this path has anything for the key. One with only `approve` has little beyond its inbox. */
export const mayOpen = ({ may }: Session, path: string): boolean =>
  may('execute', 'read') || forApprovers.includes(path.split('/')[1] ?? '')
