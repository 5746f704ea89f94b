import { sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { pageOf, pageSize, text, timestamp } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import { type Caller, requireMayCall, scopes } from './caller.ts'
import { requireFewClaims } from './claims.ts'
import { generateKey, hashKey } from './keys.ts'
import { type Operation, operation } from './operation.ts'
import { namePattern } from './tenants.ts'

const keySchema = z
  .object({
    key_id: z.string(),
    agent_id: z.string(),
    scopes: z.array(z.enum(scopes)),
    actions: z.array(z.string()).nullable().describe('Null allows every action.'),
    claims: z.record(z.string(), z.string()),
    created_at: timestamp,
    revoked_at: timestamp.nullable(),
  })
  .meta({ id: 'Key' })

const newKey = z.object({
  agent_id: z.string().regex(namePattern).describe('Registered if it is new.'),
  scopes: z.array(z.enum(scopes)).min(1).max(scopes.length).default(['execute']),
  actions: z.array(text.max(200)).max(500).optional().describe("The only ones it may call. By default, this key's."),
  claims: z.record(text.max(100), text.max(1000)).default({}).describe("Added to this key's, which cannot be changed."),
})

type Key = z.infer<typeof keySchema>

const columns = sql`key_id, agent_id, scopes, actions, claims,
  ${isoTime('created_at')} as created_at, ${isoTime('revoked_at')} as revoked_at`

/** A new key is bound by whatever binds its maker. */
function requireNoWider(maker: Caller, wanted: z.infer<typeof newKey>): void {
  for (const action of wanted.actions ?? []) requireMayCall(maker, action)
  for (const [name, value] of Object.entries(wanted.claims)) {
    if (Object.hasOwn(maker.claims, name) && maker.claims[name] !== value) {
      throw new ActaError('forbidden', `This key cannot make one with another value of its claim "${name}".`)
    }
  }
  if (maker.rate_limit && wanted.agent_id !== maker.agent_id) {
    throw new ActaError('forbidden', 'An agent with a rate limit can make keys only for itself.')
  }
}

export function keyOperations(database: Database): Operation[] {
  const common = { tag: 'Keys', scopes: ['admin'] } as const
  return [
    operation({
      ...common,
      name: 'list_keys',
      summary: "List the tenant's keys, without their secrets",
      input: z.object({ limit: pageSize, cursor: text.optional() }),
      output: pageOf(keySchema),
      http: { method: 'GET', path: '/keys' },
      run({ limit, cursor }, caller) {
        const after = cursor
          ? sql`(k.created_at, k.key_id) < (select created_at, key_id from acta.api_keys where key_id = ${cursor})`
          : sql`true`
        return readPage<Key>(database, caller, {
          query: {
            limit: (count) => sql<Key>`(
              select ${columns} from acta.api_keys k where ${after}
              order by k.created_at desc, k.key_id desc limit ${count})`,
          },
          limit,
          payloads: ['actions', 'claims'],
          cursorOf: (key) => key.key_id,
        })
      },
    }),
    operation({
      ...common,
      name: 'create_key',
      summary: 'Create a key, and show it once',
      input: newKey,
      output: keySchema.extend({ key: z.string().describe('Only its hash is stored.') }),
      http: {
        method: 'POST',
        path: '/keys',
        body: '*',
        statuses: { 201: 'The key.' },
        answer: (body) => ({ status: 201, body }),
      },
      async run(input, caller) {
        requireFewClaims({ ...input.claims, ...caller.claims })
        requireNoWider(caller, input)
        const { key, key_id } = generateKey()
        const claims = JSON.stringify({ ...input.claims, ...caller.claims })
        // A revoked key is still accepted for a moment, in which it must not leave a successor.
        const [created] = await database.asAgent(
          caller,
          sql<Key>`
            with maker as (select tenant_id from acta.api_keys where key_id = ${caller.key_id} and revoked_at is null),
            agent as (
              insert into acta.agents (tenant_id, agent_id) select tenant_id, ${input.agent_id} from maker
              on conflict do nothing),
            created as (
              insert into acta.api_keys (tenant_id, key_id, agent_id, key_hash, scopes, actions, claims)
              select tenant_id, ${key_id}, ${input.agent_id}, ${hashKey(key)}, ${[...new Set(input.scopes)]},
                ${input.actions ?? caller.actions}, ${claims}
              from maker returning ${columns})
            select created.* from created, acta.require_flush()`,
        )
        if (!created) throw new ActaError('unauthorized', 'This key is unknown or revoked.')
        return { ...created, key }
      },
    }),
    operation({
      ...common,
      name: 'revoke_key',
      summary: 'Revoke a key',
      description: 'It stops working within a second. Keys that it made go on working.',
      input: z.object({ key_id: z.string().regex(/^key_[\da-f]{16}$/) }),
      output: keySchema,
      http: { method: 'DELETE', path: '/keys/:key_id' },
      async run({ key_id }, caller) {
        const [revoked] = await database.asAgent(
          caller,
          sql<Key>`
            with revoked as (
              update acta.api_keys set revoked_at = coalesce(revoked_at, now()) where key_id = ${key_id}
              returning ${columns})
            select revoked.* from revoked, acta.require_flush()`,
        )
        if (!revoked) throw new ActaError('not_found', `There is no key "${key_id}".`)
        return revoked
      },
    }),
  ]
}
