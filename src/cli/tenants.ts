import { Command } from 'commander'
import { createTenant, listTenants } from '../identity/tenants.ts'
import { withDatabase } from './connect.ts'
import { printRows } from './print.ts'

export function tenantsCommand(): Command {
  const tenants = new Command('tenants')
  tenants
    .command('create')
    .description('create a tenant, unless it exists')
    .argument('<name>', "the tenant's id, as caller.tenant_id and app.tenant_id give it")
    .option('--json', 'print JSON')
    .action(async (name: string, { json }: { json?: boolean }) => {
      const created = await withDatabase((database) => createTenant(database, name))
      if (json) console.log(JSON.stringify({ tenant_id: name, created }))
      else console.log(created ? `Created tenant ${name}.` : `Tenant ${name} already exists.`)
    })
  tenants
    .command('list')
    .description('list the tenants')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => printRows(await withDatabase(listTenants), json))
  return tenants
}
