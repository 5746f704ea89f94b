import type { Limits } from './run-group.ts'

/** The timeout is the least that an action may declare, so no member can outlast its own. */
export const groupLimits: Limits = { timeoutMs: 100, budgetMs: 25, lockTimeoutMs: 20 }
