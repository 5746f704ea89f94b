import type { Database } from '../../db/database.ts'
import type { Config } from '../config.ts'
import { embeddingEndpoint } from '../settings/embeddings.ts'
import { checkActions, checkPolicies, checkSpeed } from './action-checks.ts'
import { checkEmbeddings } from './embeddings-check.ts'
import type { Finding } from './finding.ts'
import { checkOutbox } from './outbox-check.ts'
import { checkPauses, checkSnapshots, checkWorkers } from './queue-checks.ts'
import { type Replanned, replanActions } from './replan.ts'
import { checkListener, checkMigrations, checkRoles, checkServer } from './setup-checks.ts'
import { checkTasks } from './tasks-check.ts'

export interface Thresholds {
  slowMs: number
  snapshotSeconds: number
}

/** The others cannot run once one of these has failed. */
const foundations = ['connection', 'migrations', 'roles']

export async function examine(
  database: Database,
  config: Config,
  { slowMs, snapshotSeconds }: Thresholds,
): Promise<(Finding & { check: string })[]> {
  let actions: Replanned[] = []
  const checks: Record<string, () => Promise<Finding>> = {
    connection: () => checkServer(database),
    migrations: () => checkMigrations(database),
    roles: () => checkRoles(database),
    listener: () => checkListener(database, config.DATABASE_DIRECT_URL ?? config.DATABASE_URL),
    workers: () => checkWorkers(database),
    pauses: () => checkPauses(database),
    outbox: () => checkOutbox(database),
    tasks: () => checkTasks(database),
    embeddings: async () => checkEmbeddings(database, embeddingEndpoint(config)),
    actions: async () => {
      actions = await replanActions(database)
      return checkActions(actions)
    },
    policies: () => checkPolicies(database),
    snapshots: () => checkSnapshots(database, snapshotSeconds),
    speed: () => checkSpeed(database, actions, slowMs),
  }

  const findings: (Finding & { check: string })[] = []
  let skipped: Finding | undefined
  for (const [check, run] of Object.entries(checks)) {
    const finding = skipped ?? (await run().catch(({ message }: Error): Finding => ({ status: 'fail', message })))
    if (check === 'connection' && finding.status === 'fail') {
      finding.fix = 'Check DATABASE_URL, and that PostgreSQL is running.'
    }
    if (finding.status === 'fail' && foundations.includes(check)) {
      skipped = { status: 'skip', message: `Fix ${check} first.` }
    }
    findings.push({ check, ...finding })
  }
  return findings
}
