import { type Kysely, type RawBuilder, type SqlBool, sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import type { Page } from '../base/fields.ts'
import { stringifyJson } from '../base/json.ts'
import type { Database, Query } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import type { Tables } from '../db/tables.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import { nextTick, type Timing } from './next-tick.ts'
import type { Definition, Schedule, ScheduleError, ScheduleTables } from './schedule.ts'

const mostSchedules = 10_000

const keyRevoked = sql`(
  select revoked_at is not null from acta.api_keys key
  where key.tenant_id = schedules.tenant_id and key.key_id = schedules.key_id)`
const revokedError: ScheduleError = {
  code: 'key_revoked',
  message: 'Its key was revoked, so it no longer fires. Replace it, using another key, to start it again.',
}

const shown = [
  ...([
    'schedule_id',
    'name',
    'action',
    'input',
    'cron',
    'timezone',
    'priority',
    'paused',
    'agent_id',
    'key_id',
  ] as const),
  sql<string | null>`case when not ${keyRevoked} then ${isoTime('next_run_at')} end`.as('next_run_at'),
  isoTime<string | null>('last_run_at').as('last_run_at'),
  'last_execution_id' as const,
  sql<ScheduleError | null>`case when ${keyRevoked} then ${revokedError}::jsonb else error end`.as('error'),
  isoTime('created_at').as('created_at'),
]

/** One caller's view of the schedules. Row-level security keeps it to the tenant. */
export class ScheduleStore {
  readonly #database: Database
  readonly #db: Kysely<Tables & ScheduleTables>
  readonly #caller: Caller

  constructor(database: Database, caller: Caller) {
    this.#database = database
    this.#db = database.kysely.withTables<ScheduleTables>()
    this.#caller = caller
  }

  async list(limit: number, cursor: string | undefined): Promise<Page<Schedule>> {
    let query = this.#db.selectFrom('acta.schedules').select(shown).where(this.#ownUnless('read'))
    if (cursor) query = query.where('schedule_id', '>', cursor)
    return readPage<Schedule>(this.#database, this.#caller.tenant_id, {
      query: query.orderBy('schedule_id'),
      limit,
      payloads: ['input'],
      cursorOf: ({ schedule_id }) => schedule_id,
    })
  }

  async get(id: string): Promise<Schedule> {
    if (!z.regexes.guid.test(id)) throw notFound()
    const query = this.#db.selectFrom('acta.schedules').select(shown).where('schedule_id', '=', id)
    return this.#one(query.where(this.#ownUnless('read')))
  }

  /** Refuses a schedule that the caller may see and not change. */
  async getToChange(id: string): Promise<Schedule> {
    const schedule = await this.get(id)
    if (schedule.agent_id === this.#caller.agent_id || hasScope(this.#caller, 'admin')) return schedule
    throw new ActaError('forbidden', "Only a key with the admin scope may change another agent's schedule.")
  }

  async create(definition: Definition): Promise<Schedule> {
    const [tick] = await Promise.all([this.#firstTick(definition), this.#requireRoom()])
    const row = { ...this.#written(definition), tenant_id: this.#caller.tenant_id }
    const query = this.#db.insertInto('acta.schedules').values({ ...row, next_run_at: definition.paused ? null : tick })
    return this.#one(query.returning(shown))
  }

  async replace(id: string, definition: Definition): Promise<Schedule> {
    const tick = await this.#firstTick(definition)
    // With the same timing, a tick that is due and has not yet fired is kept.
    const kept = sql`case when cron = ${definition.cron} and timezone = ${definition.timezone} and not ${keyRevoked} then next_run_at end`
    const next_run_at = definition.paused ? null : sql<Date>`coalesce(${kept}, ${tick})`
    const query = this.#db.updateTable('acta.schedules').set({ ...this.#written(definition), next_run_at, error: null })
    return this.#one(query.where(this.#changeable(id)).returning(shown))
  }

  pause(id: string): Promise<Schedule> {
    const query = this.#db.updateTable('acta.schedules').set({ paused: true, next_run_at: null })
    return this.#one(query.where(this.#changeable(id)).returning(shown))
  }

  async resume({ schedule_id, cron, timezone }: Schedule): Promise<Schedule> {
    const tick = await this.#firstTick({ cron, timezone })
    const query = this.#db
      .updateTable('acta.schedules')
      .set({ paused: false, next_run_at: sql`coalesce(next_run_at, ${tick})` })
      .where(this.#changeable(schedule_id))
    const [resumed] = await this.#database.asTenant(
      this.#caller.tenant_id,
      query.where('cron', '=', cron).where('timezone', '=', timezone).returning(shown),
    )
    // Otherwise it was replaced or deleted meanwhile, and that change came last.
    return resumed ?? this.get(schedule_id)
  }

  delete(id: string): Promise<Schedule> {
    return this.#one(this.#db.deleteFrom('acta.schedules').where(this.#changeable(id)).returning(shown))
  }

  /** Whoever writes the input also lends the key, so nobody can act with another key's claims. */
  #written(definition: Definition): Omit<Definition, 'input'> & { input: string; agent_id: string; key_id: string } {
    const { agent_id, key_id } = this.#caller
    return { ...definition, input: stringifyJson(definition.input), agent_id, key_id }
  }

  /** Takes no lock, so requests that arrive together can pass the limit by their own number. */
  async #requireRoom(): Promise<void> {
    const last = sql`select from acta.schedules offset ${mostSchedules - 1} limit 1`
    if ((await this.#database.asTenant(this.#caller.tenant_id, last)).length === 0) return
    throw new ActaError('too_many_schedules', `A tenant may have ${mostSchedules} schedules. Delete one first.`)
  }

  async #firstTick(timing: Timing): Promise<Date> {
    const [{ now }] = (await this.#database.asEngine(sql`select now()`)) as [{ now: Date }]
    return nextTick(timing, now)
  }

  #ownUnless(scope: 'read' | 'admin'): RawBuilder<SqlBool> {
    return hasScope(this.#caller, scope) ? sql`true` : sql`agent_id = ${this.#caller.agent_id}`
  }

  #changeable(id: string): RawBuilder<SqlBool> {
    return sql`schedule_id = ${id} and ${this.#ownUnless('admin')}`
  }

  async #one(query: Query<Schedule>): Promise<Schedule> {
    const [schedule] = await this.#database.asTenant(this.#caller.tenant_id, query)
    if (!schedule) throw notFound()
    return schedule
  }
}

function notFound(): ActaError {
  return new ActaError('not_found', 'There is no schedule with this id that this key may see.')
}
