import { Marks } from '../../actions/schema/marks.ts'
import type { Database } from '../../db/database.ts'
import type { ActaEvent } from '../../events/event.ts'
import { readSecrets } from '../../executions/mask.ts'
import { maskEvents } from '../events/mask.ts'

/** Stored events are masked again, since a mark can be newer than they are. A group shares its secrets. */
export async function maskEventGroups(
  database: Database,
  tenantId: string,
  groups: ActaEvent[][],
): Promise<ActaEvent[][]> {
  const marks = await Marks.read(database)
  if (marks.actions.length === 0) return groups
  const ids = groups.flat().flatMap(({ execution_id }) => execution_id ?? [])
  const lineages = await readSecrets(database, tenantId, ids)
  return groups.map((events) =>
    // The hash of a few digits is as good as the digits.
    maskEvents(events, marks, lineages).map((shown, at) =>
      shown === events[at] ? shown : { ...shown, input_hash: null },
    ),
  )
}
