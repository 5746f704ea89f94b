import { z } from 'zod'
import { scopes } from './caller.ts'
import { type Operation, operation } from './operation.ts'

export const meOperation: Operation = operation({
  name: 'get_me',
  tag: 'Agents',
  summary: 'Describe this key',
  scopes,
  input: z.object({}),
  output: z
    .object({
      tenant_id: z.string(),
      agent_id: z.string(),
      key_id: z.string(),
      scopes: z.array(z.enum(scopes)),
      actions: z.array(z.string()).nullable().describe('Null allows every action.'),
    })
    .meta({ id: 'Me' }),
  http: { method: 'GET', path: '/me' },
  run: async (_, { tenant_id, agent_id, key_id, scopes, actions }) => ({
    tenant_id,
    agent_id,
    key_id,
    scopes,
    actions,
  }),
})
