import { sql } from 'kysely'
import type { Storage } from '../../blobs/storage.ts'
import { writeBlob } from '../../blobs/write.ts'
import type { Database } from '../../db/database.ts'
import { schemaVersion } from '../export/record.ts'
import { type Archiving, type Place, placeAfter, type RecordKind, sources } from './place.ts'
import { lostTurn, placeUpdate, type Turn } from './turn.ts'

const pageSize = 1000
/** An archive ends with the page that reaches either. */
const mostPages = 25
const mostBytes = 64 * 2 ** 20

export const statementLimit = { timeoutMs: 30_000 }

interface Candidates {
  expired: string[]
  /** Null on the last page. */
  last: string | null
}

/** Writes the next expired records to one archive, and deletes nothing. */
export async function archive(storage: Storage, turn: Turn, place: Archiving, stop?: AbortSignal): Promise<Place> {
  const { database } = storage
  const { tenant_id } = turn
  const { kind } = place
  let page = await findExpired(database, tenant_id, kind, place.after)
  const next = () => (page.last ? { ...place, after: page.last } : placeAfter(kind))
  if (page.expired.length === 0) return next()

  const ids: string[] = []
  async function* content(): AsyncGenerator<Buffer> {
    for (let pages = 1, size = 0; ; pages++) {
      for await (const rows of readRows(database, tenant_id, kind, page.expired)) {
        const lines = rows.map(
          ({ line }) => `{"schema_version": ${schemaVersion}, "kind": "${kind}", ${line.slice(1)}\n`,
        )
        const bytes = Buffer.from(lines.join(''))
        ids.push(...rows.map(({ id }) => id))
        size += bytes.length
        yield bytes
      }
      if (!page.last || pages === mostPages || size >= mostBytes || stop?.aborted) return
      page = await findExpired(database, tenant_id, kind, page.last)
    }
  }
  const name = `${kind}s-${dayOf(page.expired[0] as string)}.jsonl`
  const deleting = (archive_id: string): Place => ({ step: 'delete', kind, archive_id, ids, next: next() })
  const blob = await writeBlob(
    storage,
    { tenant_id, kind: 'archive', name, media_type: 'application/jsonl' },
    content(),
    // One commit, so that neither a crash nor a lost turn leaves an archive that the pass does not know of.
    { statement: (id) => placeUpdate(turn, deleting(id), true), refusal: lostTurn },
  )
  return deleting(blob.blob_id)
}

/** Only what was created before the cutoff can have finished before it. */
async function findExpired(database: Database, tenantId: string, kind: RecordKind, after: string): Promise<Candidates> {
  const id = sql.ref(sources[kind].id)
  const [page] = await database.asEngine(
    sql<Candidates>`
      select acta.expired_ids(${tenantId}, ${kind}, ids)::text[] as expired, ids[${pageSize}] as last
      from (select array(
        select ${id} from ${sql.table(sources[kind].table)}
        where tenant_id = ${tenantId} and ${id} > ${after}
          and ${id} <= (select rpad(acta.id_prefix(acta.retention_cutoff(${tenantId})), 32, 'f')::uuid)
        order by 1 limit ${pageSize}) as ids offset 0) page`,
    // A plan that sorts would read all of the tenant's old records for each page.
    { ...statementLimit, setup: ['set local enable_sort = off', 'set local jit = off'] },
  )
  return page as Candidates
}

async function* readRows(
  database: Database,
  tenantId: string,
  kind: RecordKind,
  ids: string[],
): AsyncGenerator<{ id: string; line: string }[]> {
  for (let rest = ids; rest.length > 0;) {
    const rows = await database.asEngine(
      sql<{ id: string; line: string }>`select * from acta.archive_lines(${tenantId}, ${kind}, ${rest})`,
      statementLimit,
    )
    const last = rows.at(-1)
    if (!last) return
    yield rows
    rest = rest.slice(rest.indexOf(last.id) + 1)
  }
}

function dayOf(id: string): string {
  return new Date(Number.parseInt(id.replace('-', '').slice(0, 12), 16)).toISOString().slice(0, 10)
}
