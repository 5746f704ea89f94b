import { z } from 'zod'
import { jsonObject, pageOf, text } from '../base/fields.ts'
import { scopes } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import type { ActionVersion } from './action-version.ts'
import type { Catalog } from './catalog.ts'

const actionSchema = z
  .object({
    name: z.string(),
    version: z.int(),
    description: z.string(),
    read_only: z.boolean(),
    input_schema: jsonObject,
    output_schema: jsonObject.nullable(),
    preconditions: z.array(
      z.object({ name: z.string(), message: z.string().nullable().describe('Null where SQL computes it.') }),
    ),
  })
  .meta({ id: 'Action' })

function describe(action: ActionVersion): z.infer<typeof actionSchema> {
  const { name, version, description, read_only, input_schema, output_schema, contract } = action
  return { name, version, description, read_only, input_schema, output_schema, preconditions: contract.preconditions }
}

export function actionOperations(catalog: Catalog): Operation[] {
  return [
    operation({
      name: 'list_actions',
      tag: 'Actions',
      summary: 'List the actions that this key may call',
      scopes,
      input: z.object({}),
      output: pageOf(actionSchema),
      http: { method: 'GET', path: '/actions' },
      run: async (_, caller) => ({ items: catalog.callableBy(caller).map(describe), next_cursor: null }),
    }),
    operation({
      name: 'get_action',
      tag: 'Actions',
      summary: 'Describe an action',
      scopes: ['execute'],
      input: z.object({ name: text }),
      output: actionSchema,
      http: { method: 'GET', path: '/actions/:name' },
      run: async ({ name }, caller) => describe(await catalog.find(name, caller)),
    }),
  ]
}
