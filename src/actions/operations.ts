import { z } from 'zod'
import { jsonObject, pageOf, text } from '../base/fields.ts'
import { type Caller, mayCall, scopes } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { type ActionVersion, actionKinds, type TemplatePart } from './action-version.ts'
import type { Catalog } from './catalog.ts'

const moveSchema = z.object({
  action: z.string(),
  rollback: z.boolean(),
  from: z
    .union([z.string(), z.object({ any: z.literal(true) })])
    .nullable()
    .describe('Null where there is no state yet.'),
  to: z.union([z.string(), z.object({ computed: z.literal(true) })]),
})

const machineSchema = z
  .object({
    pattern: z.string().describe('The key of its states, with the fields blanked.'),
    actions: z.array(z.string()),
    moves: z.array(moveSchema),
  })
  .meta({ id: 'StateMachine' })

const actionSchema = z
  .object({
    name: z.string(),
    version: z.int(),
    description: z.string(),
    read_only: z.boolean(),
    callable: z.boolean().describe('Whether this key may call it.'),
    kind: z.enum(actionKinds).nullable(),
    approval: z.boolean().describe('Whether some or all of its executions wait for approval.'),
    rollback: z.boolean(),
    state: z.object({ key: z.string(), moves: z.array(moveSchema) }).nullable(),
    input_schema: jsonObject,
    output_schema: jsonObject.nullable(),
    preconditions: z.array(
      z.object({ name: z.string(), message: z.string().nullable().describe('Null where SQL computes it.') }),
    ),
  })
  .meta({ id: 'Action' })

const printKey = (key: TemplatePart[], field?: string): string =>
  key.map((part) => (typeof part === 'string' ? part : `{${field ?? [part.source, ...part.path].join('.')}}`)).join('')

const movesOf = ({ name, contract }: ActionVersion): z.infer<typeof moveSchema>[] =>
  (contract.moves ?? []).map((move) => ({ action: name, ...move }))

function machinesOf(actions: ActionVersion[]): z.infer<typeof machineSchema>[] {
  const byPattern = new Map<string, ActionVersion[]>()
  for (const action of actions) {
    const pattern = action.contract.state && printKey(action.contract.state.key, '…')
    if (pattern) byPattern.getOrInsert(pattern, []).push(action)
  }
  return [...byPattern].map(([pattern, members]) => ({
    pattern,
    actions: members.map(({ name }) => name),
    moves: members.flatMap(movesOf),
  }))
}

function describe(action: ActionVersion, caller: Caller): z.infer<typeof actionSchema> {
  const { name, version, description, read_only, input_schema, output_schema, contract } = action
  return {
    name,
    version,
    description,
    read_only,
    input_schema,
    output_schema,
    preconditions: contract.preconditions,
    callable: mayCall(caller, name),
    kind: contract.kind ?? null,
    approval: contract.approval ?? false,
    rollback: contract.rollback !== undefined,
    state: contract.state && { key: printKey(contract.state.key), moves: movesOf(action) },
  }
}

export function actionOperations(catalog: Catalog): Operation[] {
  return [
    operation({
      name: 'list_actions',
      tag: 'Actions',
      summary: 'List the actions that this key may call',
      scopes,
      input: z.object({
        show: z.literal('all').optional().describe('With the read scope, also those that it may not call.'),
      }),
      output: pageOf(actionSchema),
      http: { method: 'GET', path: '/actions' },
      run: async ({ show }, caller) => ({
        items: (show === 'all' ? catalog.visibleTo(caller) : catalog.callableBy(caller)).map((action) =>
          describe(action, caller),
        ),
        next_cursor: null,
      }),
    }),
    operation({
      name: 'list_state_machines',
      tag: 'States',
      summary: 'List the state machines that the deployed actions make',
      description: 'Without the read scope, a key sees only the moves of the actions that it may call.',
      scopes: ['execute', 'read'],
      input: z.object({}),
      output: pageOf(machineSchema),
      http: { method: 'GET', path: '/state-machines' },
      run: async (_, caller) => ({ items: machinesOf(catalog.visibleTo(caller)), next_cursor: null }),
    }),
    operation({
      name: 'get_action',
      tag: 'Actions',
      summary: 'Describe an action',
      scopes: ['execute', 'read'],
      input: z.object({ name: text }),
      output: actionSchema,
      http: { method: 'GET', path: '/actions/:name' },
      run: async ({ name }, caller) => describe(await catalog.find(name, caller, 'describe'), caller),
    }),
  ]
}
