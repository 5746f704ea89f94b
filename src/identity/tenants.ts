import { UserError } from '../base/user-error.ts'
import type { Database } from '../db/database.ts'

export const namePattern: RegExp = /^[A-Za-z0-9][\w.@:+-]{0,127}$/

export function checkName(kind: 'tenant' | 'agent', name: string): void {
  if (!namePattern.test(name)) {
    throw new UserError(
      `${JSON.stringify(name)} cannot name ${kind === 'agent' ? 'an' : 'a'} ${kind}. ` +
        'Use up to 128 letters, digits and _ . @ : + -, starting with a letter or digit.',
    )
  }
}

/** A tenant's name is its id. Returns false if it was there already. */
export async function createTenant({ kysely }: Database, name: string): Promise<boolean> {
  checkName('tenant', name)
  const created = await kysely
    .insertInto('acta.tenants')
    .values({ tenant_id: name })
    .onConflict((conflict) => conflict.doNothing())
    .returning('tenant_id')
    .execute()
  return created.length > 0
}

export function listTenants({ kysely }: Database): Promise<{ tenant_id: string; created_at: Date }[]> {
  return kysely.selectFrom('acta.tenants').select(['tenant_id', 'created_at']).orderBy('tenant_id').execute()
}

export async function requireTenant({ kysely }: Database, name: string): Promise<void> {
  const found = await kysely.selectFrom('acta.tenants').select('tenant_id').where('tenant_id', '=', name).execute()
  if (found.length === 0) throw new UserError(`There is no tenant "${name}". Create it with \`acta tenants create\`.`)
}
