import { z } from 'zod'
import { jsonObject, text } from '../base/fields.ts'
import { queueingFields } from '../executions/fields.ts'
import { scopes } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import type { Tool } from './tool.ts'
import type { Toolbox } from './toolbox.ts'

const formats = {
  openai: ({ name, description, inputSchema }: Tool) => ({
    type: 'function',
    function: { name, description, parameters: inputSchema },
  }),
  anthropic: ({ name, description, inputSchema }: Tool) => ({ name, description, input_schema: inputSchema }),
}

export function toolOperations(toolbox: Toolbox): Operation[] {
  const { wait, idempotency_key, traceparent, task_id } = queueingFields
  return [
    operation({
      name: 'list_tools',
      tag: 'Tools',
      summary: "List this key's tools for function calling",
      scopes,
      input: z.object({ format: z.enum(['openai', 'anthropic']) }),
      output: z.object({ tools: z.array(jsonObject) }),
      http: { method: 'GET', path: '/tools' },
      run: async ({ format }, caller) => ({ tools: toolbox.list(caller).map((tool) => formats[format](tool)) }),
    }),
    operation({
      name: 'call_tool',
      tag: 'Tools',
      summary: 'Run a listed tool, and word its result for a model',
      description: 'Waits up to 45 seconds by default. A refusal or a failure is 200 too, with is_error.',
      scopes,
      audit: false,
      input: z.object({
        name: text,
        input: z.unknown().describe("The tool's arguments."),
        wait,
        idempotency_key,
        traceparent,
        task_id,
      }),
      output: z.object({
        text: z.string(),
        is_error: z.boolean(),
        execution_id: z.uuid().optional(),
        status: z.string().optional(),
      }),
      http: {
        method: 'POST',
        path: '/tools/:name',
        body: 'input',
        headers: { idempotency_key: 'idempotency-key', traceparent: 'traceparent' },
      },
      async run({ name, input, ...context }, caller) {
        const { text, is_error, data } = await toolbox.call(name, input, caller, context)
        return { text, is_error, execution_id: data?.execution_id, status: data?.status }
      },
    }),
  ]
}
