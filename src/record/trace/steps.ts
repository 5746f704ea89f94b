import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import type { Database } from '../../db/database.ts'
import { onlyAgentFor, withEventColumns } from '../../events/read.ts'
import { withColumns } from '../../executions/read.ts'
import { type Caller, hasScope } from '../../identity/caller.ts'

/** Steps of the same instant are told in this order. */
const kinds = ['event', 'execution', 'attempt', 'send', 'state', 'outcome', 'delivery'] as const

export const placeField: z.ZodString = z.string().regex(/^\d+_\d_[\da-f-]{36}_\d+$/)

export interface Step {
  kind: (typeof kinds)[number]
  at: string
  /** Which of its record's attempts it is. */
  n: number
  /** Sorts the steps, and is the cursor. */
  place: string
  record: Record<string, unknown>
}

/** The first `count` steps of a trace after `cursor`. Records are read only for those, and all in one snapshot. */
export function stepsOf(
  database: Database,
  caller: Caller,
  traceId: string,
  cursor: string,
  count: number,
): RawBuilder<Step> {
  const onlyAgent = onlyAgentFor(caller) ?? null
  const isOwn = (column: string): RawBuilder<boolean> => sql`coalesce(${sql.ref(column)} = ${onlyAgent}, true)`
  const event = withEventColumns(database.kysely.selectFrom('acta.events')).where('event_id', '=', sql<string>`page.id`)
  const execution = withColumns(database.kysely.selectFrom('acta.action_executions'))
  return sql<Step>`(
    with executions as (
      select execution_id as id, created_at, finished_at, attempt_errors, state_key, state_version, ${isOwn('caller_id')} as is_own
      from acta.action_executions
      where trace_id = ${traceId} and (execution_id = ${traceId} or trace_id = ${traceId} and trace_id <> execution_id)
        and (${isOwn('caller_id')}
          or ${hasScope(caller, 'approve')} and approval is not null and coalesce(action = any (${caller.actions}), true))
    ), messages as (
      select sent.* from executions, lateral (
        select message_id as id, created_at, history from acta.outbox where execution_id = executions.id offset 0) sent
      where is_own
      -- A subscription's message is no agent's own.
      union all select message_id, created_at, history from acta.outbox
      where trace_id = ${traceId} and execution_id is null and ${onlyAgent === null}
    ), steps (kind, at, id, n) as (
      select 'event', created_at, event_id, 0 from acta.events
      where trace_id = ${traceId} and (${isOwn('agent_id')} or type = 'approval' and execution_id in (select id from executions))
      union all select 'execution', created_at, id, 0 from executions
      union all select 'attempt', (error ->> 'failed_at')::timestamptz, id, n::integer - 1
        from executions, jsonb_array_elements(attempt_errors) with ordinality failed (error, n)
      union all select 'state', finished_at, id, 0 from executions where state_version is not null and is_own
      union all select 'outcome', finished_at, id, 0 from executions where finished_at is not null
      union all select 'send', created_at, id, 0 from messages
      union all select 'delivery', (attempt ->> 'started_at')::timestamptz, id, n::integer - 1
        from messages, jsonb_array_elements(history) with ordinality tried (attempt, n)
    ), page as (
      select * from (
        select *, concat_ws('_', (extract(epoch from at) * 1000000)::bigint, array_position(${kinds}::text[], kind), id, n) collate "C" as place
        from steps) placed
      where place > ${cursor} order by place limit ${count}
    ), moves as (
      select id, state_key, state_version from page join executions using (id) where kind = 'state'
    ), states as materialized (
      -- One pass over a state's patches gives all of its versions on the page.
      select rebuilt.* from (select state_key, array_agg(state_version) as versions, max(state_version) as last from moves group by 1) moved,
      lateral (
        select * from (
          select execution_id, state_key, version, from_step, to_step, patch, acta.merge_patches(patch) over earlier as before
          from acta.state_transitions where state_key = moved.state_key and version <= moved.last
          window earlier as (order by version rows between unbounded preceding and 1 preceding)) history
        where version = any (moved.versions)) rebuilt
    )
    select * from (
      select kind, acta.iso_time(at) as at, n, place, case
        when kind = 'event' then (select to_json(found) from ${event} found)
        when kind = 'state' then (
          select to_json(found) from (
            select execution_id, state_key, version, from_step, to_step, before, coalesce(before || patch, patch) as after
            from states where execution_id = page.id) found)
        when kind in ('send', 'delivery') then (
          select to_json(found) from (
            select coalesce(execution_id::text, payload ->> 'execution_id') as execution_id, message_id, destination, status, history
            from acta.outbox where message_id = page.id) found)
        else (select to_json(found) from ${execution.where('execution_id', '=', sql<string>`page.id`)} found)
        end as record
      from page order by place offset 0) told
    where record is not null)`
}
