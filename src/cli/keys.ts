import { setTimeout as sleep } from 'node:timers/promises'
import { Command, InvalidArgumentError, Option } from 'commander'
import type { Database } from '../db/database.ts'
import { type Scope, scopes } from '../identity/caller.ts'
import { createKey, listKeys, revokeKey } from '../identity/keys.ts'
import { withDatabase } from './connect.ts'
import { printRows } from './print.ts'

interface CreateOptions {
  tenant: string
  agent: string
  scope?: Scope[]
  action?: string[]
  claim?: Record<string, string>
  json?: boolean
}

function addClaim(pair: string, claims: Record<string, string> = {}): Record<string, string> {
  const split = pair.indexOf('=')
  if (split < 1) throw new InvalidArgumentError('Write a claim as NAME=VALUE.')
  return { ...claims, [pair.slice(0, split)]: pair.slice(split + 1) }
}

/** Twice, since the API can accept the key for a moment longer. */
async function cancelWork(database: Database, tenantId: string, keyId: string): Promise<number> {
  const { cancelPendingOfKey } = await import('../executions/control.ts')
  const first = await cancelPendingOfKey(database, tenantId, keyId)
  await sleep(1000)
  return first + (await cancelPendingOfKey(database, tenantId, keyId))
}

export function keysCommand(): Command {
  const keys = new Command('keys')
  keys
    .command('create')
    .description('create a key and print it, once')
    .requiredOption('--tenant <name>', 'the tenant')
    .requiredOption('--agent <id>', 'the agent, person or service; registered if new')
    .addOption(new Option('--scope <scope...>', 'what the key may do (default: execute)').choices(scopes))
    .option('--action <name...>', 'the only actions that the key may call (default: all)')
    .option('--claim <name=value>', 'a value that actions read as caller.claims.NAME; repeatable', addClaim)
    .option('--json', 'print JSON')
    .action(async ({ tenant, agent, scope, action, claim, json }: CreateOptions) => {
      const created = await withDatabase((database) =>
        createKey(database, { tenant, agent, scopes: scope, actions: action, claims: claim }),
      )
      console.log(json ? JSON.stringify(created) : created.key)
      if (!json) console.error(`This is ${created.key_id}. Store it now: it cannot be shown again.`)
    })
  keys
    .command('list')
    .description('list keys, without their secrets')
    .option('--tenant <name>', "only this tenant's")
    .option('--json', 'print JSON')
    .action(async ({ tenant, json }: { tenant?: string; json?: boolean }) => {
      printRows(await withDatabase((database) => listKeys(database, tenant)), json)
    })
  keys
    .command('revoke')
    .description('revoke a key; it stops working within a second')
    .argument('<key>', "the key's id, or the key itself")
    .option('--json', 'print JSON')
    .option('--cancel-pending', 'also cancel its executions that have not started')
    .action(async (key: string, { json, cancelPending }: { json?: boolean; cancelPending?: boolean }) => {
      const result = await withDatabase(async (database) => {
        const revoked = await revokeKey(database, key)
        return {
          ...revoked,
          cancelled: cancelPending ? await cancelWork(database, revoked.tenant_id, revoked.key_id) : 0,
        }
      })
      const cancelled = cancelPending ? ` Cancelled ${result.cancelled} pending.` : ''
      console.log(json ? JSON.stringify(result) : `Revoked ${result.key_id}.${cancelled}`)
    })
  return keys
}
