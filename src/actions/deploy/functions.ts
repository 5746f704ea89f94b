import type { Roles } from '../../db/roles.ts'
import { quote, quoteName } from '../compile/code.ts'
import { attemptScript, runScript, type Transaction } from './transaction.ts'

export interface StoredVersion {
  action_id: number
  name: string
}

const parameters = {
  acta_mode: 'text',
  acta_input: 'jsonb',
  acta_tenant_id: 'text',
  acta_agent_id: 'text',
  acta_claims: 'jsonb',
  acta_execution_id: 'uuid',
  acta_state: 'jsonb',
  acta_state_version: 'bigint',
  acta_original_output: 'jsonb',
}
const declared = Object.entries(parameters)
  .map((parameter) => parameter.join(' '))
  .join(', ')
// PL/pgSQL gives every text variable the collation of the call's arguments, and Acta's own columns are "C".
// That would change how an action compares input, and keep it from using the user's indexes.
const passed = Object.entries(parameters)
  .map(([name, type]) => (type === 'text' ? `${name} collate pg_catalog."default"` : name))
  .join(', ')

/** The engine reads the action's id from this name in an error's context. */
function functionName({ action_id, name }: StoredVersion): string {
  return `acta_actions.${quoteName(`a${action_id}_${name}`.slice(0, 63))}`
}

/** Only a role that may create in a schema can be given a function there, so the right is lent while `work` runs. */
export async function whileCreating(trx: Transaction, roles: Roles, work: () => Promise<void>): Promise<void> {
  const owners = [roles.action_role, roles.engine_role].map(quoteName).join(', ')
  await runScript(trx, `grant create on schema acta_actions to ${owners}`)
  await work()
  await runScript(trx, `revoke create on schema acta_actions from ${owners}`)
}

export function createActionFunction(
  trx: Transaction,
  roles: Roles,
  version: StoredVersion,
  body: string,
  searchPath: string,
): Promise<void> {
  const signature = `${functionName(version)}(${declared})`
  return attemptScript(
    trx,
    `create function ${signature} returns acta_actions.result
        language plpgsql security definer set search_path = ${searchPath} as ${quote(body)}`,
    `alter function ${signature} owner to ${quoteName(roles.action_role)}`,
    // Without the owner's own right, one action cannot call another in some other caller's name.
    `revoke all on function ${signature} from public, ${quoteName(roles.action_role)}`,
    `grant execute on function ${signature} to ${quoteName(roles.engine_role)}`,
  )
}

/** Static calls keep their plans, where EXECUTE would plan on every call. */
export async function replaceDispatch(trx: Transaction, roles: Roles): Promise<void> {
  const versions = await trx.selectFrom('acta.actions').select(['action_id', 'name']).orderBy('action_id').execute()
  const body = `begin
${branch(versions)}
raise exception using errcode = 'AC002', message = pg_catalog.format('There is no action version %s.', acta_action_id);
end`
  const signature = `acta_actions.dispatch(acta_action_id integer, ${declared})`
  await runScript(
    trx,
    `create or replace function ${signature} returns acta_actions.result language plpgsql as ${quote(body)}`,
    `alter function ${signature} owner to ${quoteName(roles.engine_role)}`,
    `revoke all on function ${signature} from public, ${quoteName(roles.action_role)}`,
  )
}

function branch(versions: StoredVersion[]): string {
  const half = Math.floor(versions.length / 2)
  const middle = versions[half]
  if (!middle) return ''
  if (half === 0)
    return `if acta_action_id = ${middle.action_id} then return ${functionName(middle)}(${passed}); end if;`
  const [lower, upper] = [versions.slice(0, half), versions.slice(half)]
  return `if acta_action_id < ${middle.action_id} then\n${branch(lower)}\nelse\n${branch(upper)}\nend if;`
}
