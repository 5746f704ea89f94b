import { sql } from 'kysely'
import { counted } from '../../base/counted.ts'
import type { Database } from '../../db/database.ts'
import { findOldestSnapshot, type SnapshotHolder } from '../../db/diagnostics.ts'
import { type Finding, ok } from './finding.ts'

export async function checkWorkers(database: Database): Promise<Finding> {
  const workers = await database.asEngine(
    sql<{ label: string }>`select distinct label from acta.workers where expires_at > now() order by 1`,
  )
  if (workers.length === 0) return { status: 'fail', message: 'No worker is alive.', fix: 'Start `acta worker`.' }
  return ok(`${workers.length} alive: ${workers.map(({ label }) => label).join(', ')}.`)
}

export async function checkPauses(database: Database): Promise<Finding> {
  const pauses = await database.asEngine(sql<{ action: string }>`select action from acta.pauses order by 1`)
  if (pauses.length === 0) return ok('Nothing is paused.')
  const names = pauses.map(({ action }) => (action === '*' ? 'all actions' : action))
  return { status: 'warn', message: `Paused: ${names.join(', ')}.`, fix: 'Run `acta resume`.' }
}

/** Where PostgreSQL gives no age in seconds. */
const oldTransactions = 100_000

export async function checkSnapshots(database: Database, oldSeconds: number): Promise<Finding> {
  const holder = await findOldestSnapshot(database)
  if (!holder) return ok('Nothing holds back vacuum.')
  const { age_seconds: seconds, age_transactions: transactions } = holder
  const [who, fix] = describeHolder(holder)
  const age = `${seconds === null ? '' : `${Math.round(seconds)} s and `}${counted(transactions, 'transaction')}`
  const isOld = seconds === null ? transactions >= oldTransactions : seconds >= oldSeconds
  if (!isOld) return ok(`The oldest, of ${who}, is ${age} old.`)
  return { status: 'fail', message: `For ${age}, ${who} has held back vacuum, which slows the queue.`, fix }
}

function describeHolder({ kind, pid, name, application, username }: SnapshotHolder): [who: string, fix: string] {
  const process = `${pid} (application ${JSON.stringify(application)}, user ${JSON.stringify(username)})`
  const descriptions: Record<typeof kind, [string, string]> = {
    session: [`session ${process}`, `End its transaction, or: select pg_terminate_backend(${pid});`],
    standby: [`standby ${process}`, 'End the long query on the standby.'],
    replication_slot: [
      `replication slot ${name}`,
      'End the long query on its standby, or drop the slot if it is dead.',
    ],
    prepared_transaction: [`prepared transaction ${JSON.stringify(name)}`, 'Run commit prepared or rollback prepared.'],
  }
  return descriptions[kind]
}
