import { z } from 'zod'
import type { Catalog } from '../actions/catalog.ts'
import { Marks } from '../actions/schema/marks.ts'
import { Secrets } from '../actions/schema/secrets.ts'
import { ActaError, invalidInput } from '../base/errors.ts'
import { pageOf, pageSize, text } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { prepare } from '../executions/prepare.ts'
import { type Caller, mayCall } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { type Definition, definitionSchema, type Schedule, scheduleSchema } from './schedule.ts'
import { ScheduleStore } from './store.ts'

/** Refuses now what each run would be refused for. The input is stored as sent, so each version adds its own defaults. */
async function checkCall(catalog: Catalog, { action, input }: Definition, caller: Caller): Promise<void> {
  const deployed = await catalog.find(action, caller)
  try {
    prepare(deployed, input, caller, {})
  } catch (error) {
    if (!(error instanceof ActaError && error.errors)) throw error
    throw invalidInput(error.errors.map(({ path, message }) => ({ path: path ? `input.${path}` : 'input', message })))
  }
}

/** A schedule's input is for whichever version is current, so the marks of every version count. */
async function maskSchedules(database: Database, caller: Caller, schedules: Schedule[]): Promise<Schedule[]> {
  if (schedules.every(({ agent_id }) => agent_id === caller.agent_id)) return schedules
  const marks = await Marks.read(database)
  return schedules.map((schedule) => {
    if (schedule.agent_id === caller.agent_id) return schedule
    const secrets = new Secrets()
    const { input } = marks.mask({ action: schedule.action, action_version: 0, input: schedule.input }, secrets)
    const error = schedule.error && { ...schedule.error, message: secrets.hide(schedule.error.message) }
    return { ...schedule, input: secrets.hide(input), name: secrets.hide(schedule.name), error }
  })
}

export function scheduleOperations(database: Database, catalog: Catalog): Operation[] {
  const storeFor = (caller: Caller): ScheduleStore => new ScheduleStore(database, caller)
  const shownTo = async (caller: Caller, schedule: Promise<Schedule>): Promise<Schedule> =>
    (await maskSchedules(database, caller, [await schedule]))[0] as Schedule
  const onOne = {
    tag: 'Schedules',
    scopes: ['execute'],
    input: z.object({ id: text }),
    output: scheduleSchema,
  } as const
  return [
    operation({
      ...onOne,
      name: 'create_schedule',
      summary: 'Run an action on a cron schedule',
      description: "Its runs belong to this key's agent, have its claims, and stop when it is revoked.",
      input: definitionSchema,
      http: {
        method: 'POST',
        path: '/schedules',
        body: '*',
        statuses: { 201: 'It is created.' },
        answer: (body) => ({ status: 201, body, location: `/schedules/${body.schedule_id}` }),
      },
      async run(definition, caller) {
        await checkCall(catalog, definition, caller)
        return storeFor(caller).create(definition)
      },
    }),
    operation({
      name: 'list_schedules',
      tag: 'Schedules',
      summary: 'List schedules',
      description: "Without the read scope, a key sees only its own agent's.",
      scopes: ['execute', 'read'],
      input: z.object({ limit: pageSize, cursor: z.guid().optional() }),
      output: pageOf(scheduleSchema),
      http: { method: 'GET', path: '/schedules' },
      async run({ limit, cursor }, caller) {
        const page = await storeFor(caller).list(limit, cursor)
        return { ...page, items: await maskSchedules(database, caller, page.items) }
      },
    }),
    operation({
      ...onOne,
      name: 'get_schedule',
      summary: 'Read a schedule',
      scopes: ['execute', 'read'],
      http: { method: 'GET', path: '/schedules/:id' },
      run: ({ id }, caller) => shownTo(caller, storeFor(caller).get(id)),
    }),
    operation({
      ...onOne,
      name: 'replace_schedule',
      summary: 'Replace a schedule',
      description: 'From now on it runs with this key.',
      input: definitionSchema.extend({ id: text }),
      http: { method: 'PUT', path: '/schedules/:id', body: '*' },
      async run({ id, ...definition }, caller) {
        await storeFor(caller).getToChange(id)
        await checkCall(catalog, definition, caller)
        return storeFor(caller).replace(id, definition)
      },
    }),
    operation({
      ...onOne,
      name: 'pause_schedule',
      summary: 'Pause a schedule, leaving it with its own key',
      http: { method: 'POST', path: '/schedules/:id/pause' },
      async run({ id }, caller) {
        await storeFor(caller).getToChange(id)
        return shownTo(caller, storeFor(caller).pause(id))
      },
    }),
    operation({
      ...onOne,
      name: 'resume_schedule',
      summary: 'Resume a schedule at its next tick, leaving it with its own key',
      http: { method: 'POST', path: '/schedules/:id/resume' },
      async run({ id }, caller) {
        const schedule = await storeFor(caller).getToChange(id)
        if (mayCall(caller, schedule.action)) return shownTo(caller, storeFor(caller).resume(schedule))
        throw new ActaError('forbidden', `This key may not call "${schedule.action}".`)
      },
    }),
    operation({
      ...onOne,
      name: 'delete_schedule',
      summary: 'Delete a schedule',
      description: 'Answers with the schedule as it was. Runs that it has queued go on.',
      http: { method: 'DELETE', path: '/schedules/:id' },
      async run({ id }, caller) {
        await storeFor(caller).getToChange(id)
        return shownTo(caller, storeFor(caller).delete(id))
      },
    }),
  ]
}
