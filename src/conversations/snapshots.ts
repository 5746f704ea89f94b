import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { jsonObject, pageOf, pageSize, text, timestamp } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import type { Caller } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { namePattern } from '../identity/tenants.ts'
import { agentId } from '../projects/agents.ts'
import { asJsonb, hashOf, ifMatch, nextVersion, versionIn, versionMismatch, withEtag } from './versions.ts'

const snapshotSchema = z
  .object({
    agent_id: z.string(),
    source: z.string(),
    record_id: z.string(),
    data: jsonObject,
    source_version: z.string().nullable(),
    version: z.int(),
    updated_at: timestamp,
    deleted_at: timestamp.nullable(),
  })
  .meta({ id: 'Snapshot' })

const source = z.string().regex(namePattern).describe('The outside system.')
const address = z.object({ source, record_id: text.max(255) })
const view = {
  agent_id: agentId.optional().describe("Whose snapshots. Another agent's need the read scope."),
  include_deleted: z.enum(['true', 'false']).default('false'),
}

type Snapshot = z.infer<typeof snapshotSchema>
type Address = z.infer<typeof address>

const snapshotColumns = sql`
  split_part(state_key, '/', 1) as agent_id, split_part(state_key, '/', 2) as source,
  substring(state_key from '^[^/]*/[^/]*/(.*)$') as record_id, state_data -> 'data' as data,
  state_data ->> 'source_version' as source_version, version::double precision,
  ${isoTime('updated_at')} as updated_at, state_data ->> 'deleted_at' as deleted_at`
const isLive = sql`state_data ->> 'deleted_at' is null`

const keyOf = (agent: string, { source, record_id }: Address): string => `${agent}/${source}/${record_id}`
const rowOf = (key: string): RawBuilder<unknown> => sql`state_key = ${key} and kind = 'snapshot'`

export function snapshotOperations(database: Database): Operation[] {
  async function read(caller: Caller, agent: string, at: Address, withDeleted: boolean): Promise<Snapshot> {
    const query = sql<Snapshot>`select ${snapshotColumns} from acta.agent_states where ${rowOf(keyOf(agent, at))}`
    const [snapshot] = await database.asAgent(caller, query)
    if (snapshot && (withDeleted || !snapshot.deleted_at)) return snapshot
    throw new ActaError('not_found', `There is no snapshot of "${at.record_id}" in ${at.source} that this key may see.`)
  }
  async function write(caller: Caller, change: RawBuilder<unknown>): Promise<Snapshot | undefined> {
    const query = sql<Snapshot>`
      with written as (${change} returning ${snapshotColumns}) select written.* from written, acta.require_flush()`
    return (await database.asAgent(caller, query))[0]
  }
  /** A repeat changes nothing. */
  async function setDeleted(caller: Caller, at: Address, deleted: boolean): Promise<Snapshot> {
    const data = deleted
      ? sql`state_data || jsonb_build_object('deleted_at', acta.iso_time(now()))`
      : sql`state_data - 'deleted_at'`
    const change = sql`
      update acta.agent_states set ${nextVersion(data)} where ${rowOf(keyOf(caller.agent_id, at))} and (${isLive}) = ${deleted}`
    return (await write(caller, change)) ?? read(caller, caller.agent_id, at, true)
  }
  const common = { tag: 'Snapshots', scopes: ['execute'], input: address, output: snapshotSchema } as const
  const path = '/snapshots/:source/:record_id'
  return [
    operation({
      ...common,
      name: 'put_snapshot',
      summary: "Store the agent's copy of an outside system's record",
      input: address.extend({
        data: jsonObject,
        source_version: text.optional().describe("The outside system's own version."),
        if_match: ifMatch,
      }),
      http: {
        method: 'PUT',
        path,
        body: '*',
        headers: { if_match: 'if-match' },
        statuses: { 201: 'It is the first version.', 200: 'It is replaced.' },
        answer: (body) => withEtag(body, body.version === 1 ? 201 : 200),
      },
      async run({ data, source_version, if_match, ...at }, caller) {
        const [key, stored] = [keyOf(caller.agent_id, at), asJsonb({ data, source_version })]
        const change = if_match
          ? sql`update acta.agent_states set ${nextVersion(stored)} where ${rowOf(key)} and version = ${versionIn(if_match)}`
          : sql`
            insert into acta.agent_states values (${caller.tenant_id}, ${key}, 1, ${stored}, ${hashOf(stored)}, now(), now(), 'snapshot')
            on conflict (tenant_id, state_key, kind) do update set ${nextVersion(sql`excluded.state_data`)}`
        const snapshot = await write(caller, change)
        if (!snapshot) throw versionMismatch((await read(caller, caller.agent_id, at, true)).version)
        return snapshot
      },
    }),
    operation({
      ...common,
      name: 'get_snapshot',
      summary: 'Read a snapshot',
      scopes: ['execute', 'read'],
      input: address.extend(view),
      http: { method: 'GET', path, answer: (body) => withEtag(body) },
      run: ({ agent_id, include_deleted, ...at }, caller) =>
        read(caller, agent_id ?? caller.agent_id, at, include_deleted === 'true'),
    }),
    operation({
      ...common,
      name: 'list_snapshots',
      summary: "List an agent's snapshots, by source and id",
      scopes: ['execute', 'read'],
      input: z.object({ source: source.optional(), ...view, limit: pageSize, cursor: text.optional() }),
      output: pageOf(snapshotSchema),
      http: { method: 'GET', path: '/snapshots' },
      run({ source, agent_id, include_deleted, limit, cursor = '' }, caller) {
        const stem = [agent_id ?? caller.agent_id, source].filter(Boolean).join('/')
        return readPage<Snapshot>(database, caller, {
          query: {
            // 0 is the character after the slash.
            limit: (count) => sql<Snapshot>`(
              select ${snapshotColumns} from acta.agent_states
              where kind = 'snapshot' and state_key > ${`${stem}/`} and state_key < ${`${stem}0`} and state_key > ${cursor}
                and ${include_deleted === 'true' ? sql`true` : isLive}
              order by state_key limit ${count})`,
          },
          limit,
          payloads: ['data'],
          cursorOf: (snapshot) => keyOf(snapshot.agent_id, snapshot),
        })
      },
    }),
    operation({
      ...common,
      name: 'delete_snapshot',
      summary: 'Mark a snapshot as deleted',
      http: { method: 'DELETE', path },
      run: (at, caller) => setDeleted(caller, at, true),
    }),
    operation({
      ...common,
      name: 'restore_snapshot',
      summary: "Undo a snapshot's deletion",
      http: { method: 'POST', path: `${path}/restore` },
      run: (at, caller) => setDeleted(caller, at, false),
    }),
  ]
}
