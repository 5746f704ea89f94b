import type { Database } from '../../db/database.ts'
import { readRoles } from '../../db/roles.ts'
import { quoteName } from '../compile/code.ts'
import { findTouchedTables, isGuarded, type TouchedTable } from './unguarded-tables.ts'

const warning = `Tenant policies for the tables that actions touch. Read this before you apply it.

WARNING: enabling row security also binds every other role but the table's owner, superusers and roles with
BYPASSRLS. Your application's role will see an empty table and be refused inserts until it has a policy too:
  create policy app_access on TABLE to APP_ROLE using (true);

Run acta deploy afterwards, to check the actions against the policies.`

/** A SQL script that holds actions to the rows whose `column` names the caller's tenant. */
export async function writePolicies(database: Database, column: string): Promise<string> {
  const role = quoteName((await readRoles(database.kysely)).action_role)
  const tables = await findTouchedTables(database)
  if (tables.length === 0) return comment('No deployed action touches a table. Run acta deploy first.')
  const sections = tables.map((table) => [...secure(table, column, role), ...warnOfViews(table)].join('\n'))
  return [comment(warning), 'begin;', ...sections, 'commit;'].join('\n\n')
}

function secure(table: TouchedTable, column: string, role: string): string[] {
  const { name, policies, open_policies, columns } = table
  if (isGuarded(table)) return [comment(`${name} has a tenant policy already.`)]
  if (!table.securable) return [comment(`${name} cannot have row security, so every tenant sees all of it.`)]

  const enable = table.row_secured ? [] : [`alter table ${name} enable row level security;`]
  if (policies.length > 0 && open_policies.length === 0) {
    return [comment(`${name} has a tenant policy already, but row security is off.`), ...enable]
  }
  if (!Object.hasOwn(columns, column)) {
    return [comment(`${name} has no column ${column}, so tenants share it. If they must not, add one or use --column.`)]
  }
  const rule = `to ${role}\n  using (${matchesTenant(quoteName(column), columns[column] as string)});`
  if (policies.length === 0) return [...enable, `create policy acta_tenant on ${name} ${rule}`]
  // Permissive policies add up, so one more would take nothing away.
  return [
    comment(`${name} has a policy already that ignores the tenant (${open_policies.join(', ')}). This narrows it.`),
    ...enable,
    `create policy acta_tenant_only on ${name} as restrictive ${rule}`,
  ]
}

function matchesTenant(column: string, type: string): string {
  const tenant = "current_setting('app.tenant_id')"
  if (['text', 'character varying'].includes(type)) return `${column} = ${tenant}`
  const asText = `${column}::text = ${tenant}`
  // The cast lets an index serve. The text keeps tenant 07 out of the rows of tenant 7.
  return ['uuid', 'smallint', 'integer', 'bigint'].includes(type)
    ? `${column} = ${tenant}::${type} and ${asText}`
    : asText
}

function warnOfViews({ name, owner_views }: TouchedTable): string[] {
  return owner_views.map((view) =>
    comment(
      `WARNING: ${view} reads ${name} with its owner's rights, which skips the action role's policies. To end that:\n` +
        `  alter view ${view} set (security_invoker = true);`,
    ),
  )
}

/** Every line is marked, since a name may hold a line break. */
const comment = (text: string): string => text.replace(/^/gm, '-- ').replace(/ +$/gm, '')
