import { once } from 'node:events'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import pLimit, { type LimitFunction } from 'p-limit'
import { ActaError, type InputIssue, invalidInput } from '../base/errors.ts'
import { packageRoot } from '../base/package-root.ts'

/** JSON texts. Without a result, the schema itself is checked. */
export interface Check {
  schema: string
  result?: string
}

const mostWaitingPerTenant = 200
const oneAtATime = pLimit(1)
const tenants = new Map<string, LimitFunction>()
let thread: Worker | undefined

/** A caller's schema can cost any amount of time, so it runs off the event loop, and tenants take turns. */
export async function checkApart(tenantId: string, check: Check): Promise<void> {
  const turn = tenants.get(tenantId) ?? pLimit(1)
  tenants.set(tenantId, turn)
  if (turn.pendingCount >= mostWaitingPerTenant) {
    throw new ActaError('unavailable', "Too many of this tenant's schema checks are waiting.")
  }
  const issues = await turn(() => oneAtATime(ask, check))
  if (issues) throw invalidInput(issues)
}

async function ask(check: Check): Promise<InputIssue[] | undefined> {
  thread ??= new Worker(join(packageRoot, 'dist/tasks/check-thread.js'), { execArgv: [] }).on('error', () => {
    thread = undefined
  })
  thread.ref()
  thread.postMessage(check)
  const [issues] = await once(thread, 'message')
  thread.unref()
  return issues
}
