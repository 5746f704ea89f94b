import { openSession } from '../../harness/databases.ts'
import { call, type Input, type Site } from '../api.ts'
import { type Case, pages } from '../case.ts'
import type { Known } from '../fill.ts'
import { batch, firstOf, newSchedule, payment, prose, schedule } from '../samples.ts'

const executed =
  (name: string, more: Input = {}) =>
  async (site: Site): Promise<Input> => ({
    id: (await call(site, 'execute_action', { name, body: payment(), ...more }, 'agent')).execution_id,
  })
const awaiting = firstOf('list_executions', 'execution_id', { status: 'awaiting_approval' })
const steering = (verb: string) => (input: Input) => ['executions', verb, String(input.id), '--json']
const success = '"status":"success"'

async function refused(site: Site): Promise<Input> {
  const input = { user_id: 2, amount: 2_000_000_000 }
  type Batch = { items: { execution_id: string }[] }
  const { items } = await call<Batch>(site, 'execute_batch', { items: [{ action: 'charge', input }], wait: 20 })
  return { id: items[0]?.execution_id }
}

/** No destination exists, so messages stay pending until they are given up here. */
async function deadLetter(site: Site): Promise<Input> {
  await using session = await openSession(site.databaseUrl)
  return await session.row<Input>(`
    with taken as (delete from acta.outbox_queue where ctid = (select ctid from acta.outbox_queue limit 1) returning *)
    update acta.outbox set status = 'dead', finished_at = now() from taken
    where (outbox.tenant_id, outbox.message_id) = (taken.tenant_id, taken.message_id) returning outbox.message_id as id`)
}

function callCases(verb: 'execute' | 'validate' | 'preview'): Case[] {
  const isExecute = verb === 'execute'
  const wait = isExecute && { wait: 20 }
  const common: Case = {
    operation: `${verb}_action`,
    shows: isExecute ? success : '"valid":true',
    ...(isExecute && { waits: true }),
    client: (client, { name, body }) => client[verb](String(name), body as never),
    command: ({ name, body }) => [
      'call',
      String(name),
      JSON.stringify(body),
      '--json',
      ...(isExecute ? [] : [`--${verb}`]),
    ],
  }
  return [
    { ...common, input: () => ({ name: 'charge', body: payment(), ...wait }) },
    { ...common, size: '100 KB', input: () => ({ name: 'pay', body: { ...payment(), note: prose(1e5) }, ...wait }) },
  ]
}

export function executionCases({ execution }: Known): Case[] {
  const byId = { input: { id: execution } }
  const state_key = 'user-1'
  return [
    { operation: 'list_actions', shows: 'charge', client: (client) => client.actions() },
    { operation: 'list_state_machines', shows: 'paid' },
    { operation: 'get_action', input: { name: 'charge' }, shows: 'covered' },
    { operation: 'list_action_versions', input: { name: 'charge' }, shows: '"version":1' },
    { operation: 'get_action_version', input: { name: 'charge', version: 1 }, shows: 'covered' },
    ...(['validate', 'preview', 'execute'] as const).flatMap(callCases),
    ...[2, 1000].map(
      (count): Case => ({
        operation: 'execute_batch',
        size: `${count} calls`,
        input: () => ({ items: batch(count, 'charge'), wait: 20 }),
        waits: true,
        shows: success,
      }),
    ),
    { operation: 'list_tools', input: { format: 'openai' }, shows: 'charge' },
    {
      operation: 'call_tool',
      input: () => ({ name: 'charge', body: payment() }),
      waits: true,
      shows: '"is_error":false',
    },
    ...pages('list_executions', success).map(
      (one): Case => ({
        ...one,
        command: ({ limit = 50 }) => ['executions', 'list', '--limit', String(limit), '--json'],
      }),
    ),
    {
      operation: 'list_executions',
      size: 'approvals',
      input: { status: 'awaiting_approval' },
      shows: 'pay_with_approval',
    },
    {
      operation: 'get_execution',
      ...byId,
      shows: success,
      client: (client) => client.wait(execution),
      command: steering('show'),
    },
    { operation: 'get_execution_details', size: '200 versions', ...byId, shows: 'paid' },
    { operation: 'preview_execution', input: awaiting, shows: '"valid":true' },
    {
      operation: 'approve_execution',
      input: async (site) => ({ ...(await awaiting(site)), wait: 20 }),
      waits: true,
      shows: success,
      command: steering('approve'),
    },
    { operation: 'reject_execution', input: awaiting, shows: 'rejected', command: steering('reject') },
    { operation: 'cancel_execution', input: awaiting, shows: 'cancelled', command: steering('cancel') },
    {
      operation: 'retry_execution',
      input: refused,
      shows: '"origin":"retry"',
      command: (input) => [...steering('retry')(input), '--wait', '0'],
    },
    {
      operation: 'rollback_execution',
      input: async (site) => ({ ...(await executed('pay', { wait: 20 })(site)), wait: 20 }),
      waits: true,
      shows: success,
      command: steering('rollback'),
    },
    ...pages('list_states', 'paid'),
    { operation: 'get_state', input: { state_key }, shows: 'paid' },
    { operation: 'get_state', size: 'version 200', input: { state_key, version: 200 }, shows: '"version":200' },
    ...pages('list_transitions', 'paid', { state_key }),
    { operation: 'create_schedule', input: schedule, shows: 'schedule_id' },
    ...pages('list_schedules', 'schedule_id'),
    { operation: 'replace_schedule', input: async (site) => ({ ...(await newSchedule(site)), ...schedule() }) },
    ...['get', 'delete', 'pause', 'resume'].map((verb) => ({ operation: `${verb}_schedule`, input: newSchedule })),
    ...pages('list_messages', 'shop'),
    { operation: 'get_message', input: firstOf('list_messages', 'message_id'), shows: 'shop' },
    { operation: 'retry_message', input: deadLetter, shows: 'pending' },
  ]
}
