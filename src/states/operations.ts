import { type ExpressionBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { jsonObject, pageOf, pageSize, text, timestamp } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import type { Tables } from '../db/tables.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'

const stateSchema = z
  .object({
    state_key: z.string(),
    state_data: jsonObject,
    version: z.int(),
    state_hash: z.string(),
    updated_at: timestamp,
  })
  .meta({ id: 'State' })

const transitionSchema = z
  .object({
    state_key: z.string(),
    version: z.int().describe('The version that this transition made.'),
    execution_id: z.uuid(),
    action: z.string(),
    caller_id: z.string(),
    from_step: z.string().nullable(),
    to_step: z.string().nullable(),
    patch: jsonObject.describe('The top-level fields that it replaced.'),
    from_hash: z.string().nullable(),
    to_hash: z.string().describe("SHA-256 of the state's data, as PostgreSQL prints jsonb."),
    created_at: timestamp,
  })
  .meta({ id: 'Transition' })

const summarySchema = stateSchema
  .pick({ state_key: true, version: true, updated_at: true })
  .extend({ step: z.string().nullable() })
  .meta({ id: 'StateSummary' })

/** pg gives a bigint as text. */
const version = sql<number>`version::double precision`.as('version')

type State = z.infer<typeof stateSchema>
type Transition = z.infer<typeof transitionSchema>
type Summary = z.infer<typeof summarySchema>
type Change = Pick<Transition, 'execution_id' | 'action' | 'caller_id' | 'patch'>

/** Hides from one caller what came from other agents' sensitive fields, which only their executions can tell. */
export interface StateMask {
  state(state: State): Promise<State>
  patches<Item extends Change>(changes: Item[]): Promise<Item[]>
  transitions(stateKey: string, transitions: Transition[]): Promise<Transition[]>
}

async function readState(database: Database, caller: Caller, stateKey: string): Promise<State> {
  const movedByCaller = ({ exists, selectFrom }: ExpressionBuilder<Tables, 'acta.agent_states'>) =>
    exists(
      selectFrom('acta.state_transitions').where('state_key', '=', stateKey).where('caller_id', '=', caller.agent_id),
    )
  const [state] = await database.asTenant(
    caller.tenant_id,
    database.kysely
      .selectFrom('acta.agent_states')
      .select(['state_key', 'state_data', version, sql<string>`encode(state_hash, 'hex')`.as('state_hash')])
      .select(isoTime('updated_at').as('updated_at'))
      .where('state_key', '=', stateKey)
      .where('kind', '=', 'action')
      .$if(!hasScope(caller, 'read'), (query) => query.where(movedByCaller)),
  )
  if (!state) throw new ActaError('not_found', `There is no state "${stateKey}" that this key may see.`)
  return state
}

async function readPastState(database: Database, caller: Caller, stateKey: string, wanted: number): Promise<State> {
  await readState(database, caller, stateKey)
  const [past] = await database.asTenant(
    caller.tenant_id,
    sql<State & { intact: boolean }>`
      select state_key, state_data, ${version}, encode(to_hash, 'hex') as state_hash,
        ${isoTime('created_at')} as updated_at, to_hash = sha256(convert_to(state_data::text, 'UTF8')) as intact
      from acta.state_transitions, (
        select acta.merge_patches(patch order by version) as state_data
        from acta.state_transitions where state_key = ${stateKey} and version <= ${wanted}
      ) rebuilt
      where state_key = ${stateKey} and version = ${wanted}`,
  )
  if (!past) throw new ActaError('not_found', `The state "${stateKey}" has no version ${wanted}.`)
  const { intact, ...state } = past
  if (!intact) throw new Error("A state's history does not match its hash. Run `acta verify`.")
  return state
}

export function stateOperations(database: Database, maskFor: (caller: Caller) => StateMask): Operation[] {
  return [
    operation({
      name: 'list_states',
      tag: 'States',
      summary: 'List states, in the order of their keys',
      scopes: ['read'],
      input: z.object({
        prefix: text.optional().describe('How their keys begin.'),
        limit: pageSize,
        cursor: text.optional(),
      }),
      output: pageOf(summarySchema),
      http: { method: 'GET', path: '/states' },
      async run({ prefix = '', limit, cursor = '' }, caller) {
        // A step is masked by the execution that set it.
        const rows = await database.asTenant(
          caller.tenant_id,
          sql<Omit<Summary, 'step'> & { setter: Change | null }>`
            select state_key, ${version}, ${isoTime('updated_at')} as updated_at, (
              select json_build_object('execution_id', execution_id, 'action', action, 'caller_id', caller_id,
                'patch', json_build_object('step', patch ->> 'step'))
              from acta.state_transitions
              where state_key = state.state_key and state.state_data ? 'step' and patch ? 'step'
              order by version desc limit 1) as setter
            from acta.agent_states state
            where kind = 'action' and state_key > ${cursor} and state_key >= ${prefix} and starts_with(state_key, ${prefix})
            order by state_key limit ${limit + 1}`,
        )
        const page = rows.slice(0, limit)
        const setters = await maskFor(caller).patches(
          page.flatMap(({ state_key, setter }) => (setter ? { ...setter, state_key } : [])),
        )
        const steps = new Map(setters.map(({ state_key, patch }) => [state_key, patch.step as string | null]))
        return {
          items: page.map(({ setter: _, ...state }) => ({ ...state, step: steps.get(state.state_key) ?? null })),
          next_cursor: rows.length > limit ? (page.at(-1)?.state_key ?? null) : null,
        }
      },
    }),
    operation({
      name: 'get_state',
      tool: { effect: 'reads' },
      tag: 'States',
      summary: 'Read a state',
      description: 'Without the read scope, a key sees only the states that its agent has moved.',
      scopes: ['execute', 'read'],
      input: z.object({ state_key: text, version: z.int().optional().describe('A past version to read.') }),
      output: stateSchema,
      http: { method: 'GET', path: '/states/:state_key' },
      async run({ state_key, version }, caller) {
        const state =
          version === undefined
            ? readState(database, caller, state_key)
            : readPastState(database, caller, state_key, version)
        return maskFor(caller).state(await state)
      },
    }),
    operation({
      name: 'list_transitions',
      tool: { effect: 'reads' },
      tag: 'States',
      summary: "List a state's history, oldest first",
      scopes: ['execute', 'read'],
      input: z.object({ state_key: text, limit: pageSize, cursor: z.int().min(0).default(0) }),
      output: pageOf(transitionSchema),
      http: { method: 'GET', path: '/states/:state_key/transitions' },
      async run({ state_key, limit, cursor }, caller) {
        await readState(database, caller, state_key)
        const query = database.kysely
          .selectFrom('acta.state_transitions as transition')
          .select(['state_key', version, 'execution_id', 'action', 'caller_id', 'from_step', 'to_step', 'patch'])
          .select([
            sql<string | null>`encode(from_hash, 'hex')`.as('from_hash'),
            sql<string>`encode(to_hash, 'hex')`.as('to_hash'),
            isoTime('created_at').as('created_at'),
          ])
          .where('state_key', '=', state_key)
          .where('version', '>', String(cursor))
          .orderBy('transition.version')
        const page = await readPage<Transition>(database, caller.tenant_id, {
          query,
          limit,
          payloads: ['patch'],
          cursorOf: (item) => String(item.version),
        })
        return { ...page, items: await maskFor(caller).transitions(state_key, page.items) }
      },
    }),
  ]
}
