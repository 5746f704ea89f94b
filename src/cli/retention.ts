import { pipeline } from 'node:stream/promises'
import { Command } from 'commander'
import { counted } from '../base/counted.ts'
import { UserError } from '../base/user-error.ts'
import type { StoredBlob } from '../blobs/blob.ts'
import { findBlob, listBlobs, readBlob } from '../blobs/read.ts'
import { deleteBlob } from '../blobs/remove.ts'
import { openStorage, type Storage } from '../blobs/storage.ts'
import { requireTenant } from '../identity/tenants.ts'
import { runPass } from '../record/retention/pass.ts'
import { endRetention, listRetention, minutesIn, setRetention } from '../record/retention/policy.ts'
import { readConfig } from './config.ts'
import { withDatabase } from './connect.ts'
import { printRows } from './print.ts'
import { s3Settings } from './settings/storage.ts'
import { wholeNumber } from './settings/whole-number.ts'

type Unit = keyof typeof minutesIn

interface Options extends Partial<Record<Unit, string>> {
  tenant: string
  json?: boolean
}

function withStorage<Result>(tenant: string, use: (storage: Storage) => Promise<Result>): Promise<Result> {
  return withDatabase(async (database) => {
    await requireTenant(database, tenant)
    return use(await openStorage(database, s3Settings(readConfig())))
  })
}

async function findArchive(storage: Storage, tenant: string, id: string): Promise<StoredBlob> {
  const blob = await findBlob(storage, tenant, id)
  if (blob?.kind === 'archive') return blob
  throw new UserError(`Tenant "${tenant}" has no archive "${id}". See \`acta retention archives\`.`)
}

async function set(options: Options): Promise<void> {
  const { tenant } = options
  const [unit, another] = (Object.keys(minutesIn) as Unit[]).filter((name) => options[name] !== undefined)
  if (!unit || another) throw new UserError('Give one of --days, --hours and --minutes.')
  const { data: count, error } = wholeNumber(1, 36_500).safeParse(options[unit])
  if (error) throw new UserError(`--${unit} ${error.issues[0]?.message}`)
  await withDatabase((database) => setRetention(database, tenant, count * minutesIn[unit]))
  console.log(`Workers now archive and delete what ${tenant} finished over ${counted(count, unit.slice(0, -1))} ago.`)
}

async function off({ tenant }: Options): Promise<void> {
  await withDatabase((database) => endRetention(database, tenant))
  console.log(`Retention is off for ${tenant}. Its archives stay.`)
}

/** In the largest unit that gives a whole number. */
function describePeriod(days: number): string {
  const minutes = Math.round(days * minutesIn.days)
  const unit = (['days', 'hours'] as const).find((name) => minutes % minutesIn[name] === 0) ?? 'minutes'
  return counted(minutes / minutesIn[unit], unit.slice(0, -1))
}

async function list({ json }: Options): Promise<void> {
  const rows = await withDatabase(listRetention)
  const readable = rows.map(({ tenant_id, days, ...rest }) => ({ tenant_id, keeps: describePeriod(days), ...rest }))
  printRows(json ? rows : readable, json)
}

async function run({ tenant, json }: Options): Promise<void> {
  const onWait = (): void => console.error('Waiting for another process that is working on this tenant.')
  printRows([await withStorage(tenant, (storage) => runPass(storage, tenant, onWait))], json)
}

async function archives({ tenant, json }: Options): Promise<void> {
  const { items } = await withStorage(tenant, (storage) => listBlobs(storage, tenant, { kind: 'archive', limit: 1e9 }))
  printRows(
    items.toReversed().map(({ kind: _kind, agent_id: _agent, media_type: _type, ...shown }) => shown),
    json,
  )
}

function fetchArchives(ids: string[], { tenant }: Options): Promise<void> {
  return withStorage(tenant, async (storage) => {
    const blobs = await Promise.all(ids.map((id) => findArchive(storage, tenant, id)))
    await pipeline(async function* () {
      for (const blob of blobs) yield* await readBlob(storage, tenant, blob)
    }, process.stdout).catch((error: NodeJS.ErrnoException) => {
      // A reader such as `head` has had enough.
      if (error.code !== 'EPIPE') throw error
    })
  })
}

async function discard(id: string, { tenant }: Options): Promise<void> {
  await withStorage(tenant, async (storage) =>
    deleteBlob(storage, tenant, (await findArchive(storage, tenant, id)).blob_id),
  )
  console.log('The archive is deleted.')
}

export function retentionCommand(): Command {
  const retention = new Command('retention')
  const onTenant = (name: string, description: string): Command =>
    retention.command(name).description(description).requiredOption('--tenant <name>', 'the tenant')
  onTenant('set', 'turn retention on, or change it')
    .option('--days <count>', 'for how long finished records stay')
    .option('--hours <count>', 'the same, in hours')
    .option('--minutes <count>', 'the same, in minutes')
    .action(set)
  onTenant('off', 'keep everything from now on').action(off)
  retention
    .command('list')
    .description('list the tenants that have retention, and how it is going')
    .option('--json', 'print JSON')
    .action(list)
  onTenant('run', 'archive and delete now, and print how many records went').option('--json', 'print JSON').action(run)
  onTenant('archives', 'list archives, oldest first').option('--json', 'print JSON').action(archives)
  onTenant('fetch <ids...>', 'write archives to standard output').action(fetchArchives)
  onTenant('discard <id>', 'delete an archive for good').action(discard)
  return retention
}
