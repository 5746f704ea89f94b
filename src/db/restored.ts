import { type Kysely, type RawBuilder, sql } from 'kysely'
import pg from 'pg'
import type { Roles } from './roles.ts'
import type { Tables } from './tables.ts'

interface Stray {
  signature: string
  owner: string
}

/** An action runs as its function's owner. After a restore without owners, that would be whoever restored it. */
export const strayFunctions: RawBuilder<Stray> = sql`
  select p.oid::regprocedure::text as signature, due.owner
  from acta.installation, pg_proc p,
    lateral (select case when proname = 'dispatch' then engine_role else action_role end) due (owner)
  where pronamespace = to_regnamespace('acta_actions') and proname ~ '^(dispatch$|a[0-9]+_)'
    and pg_get_userbyid(proowner) <> due.owner`

/** Leaves them as `acta deploy` made them. */
export async function returnStrayFunctions(trx: Kysely<Tables>, roles: Roles): Promise<void> {
  const { rows } = await strayFunctions.execute(trx)
  if (rows.length === 0) return
  const [action, engine] = [roles.action_role, roles.engine_role].map(pg.escapeIdentifier)
  const statements = [
    `grant create on schema acta_actions to ${action}, ${engine}`,
    ...rows.flatMap(({ signature, owner }) => [
      `alter function ${signature} owner to ${pg.escapeIdentifier(owner)}`,
      `revoke all on function ${signature} from public, ${action}`,
      `grant execute on function ${signature} to ${engine}`,
    ]),
    `revoke create on schema acta_actions from ${action}, ${engine}`,
  ]
  await sql.raw(statements.join(';')).execute(trx)
}
