import type { ActionVersion } from '../actions/action-version.ts'
import { typesOf } from '../actions/schema/alternatives.ts'
import { type SchemaNode, subschemas } from '../actions/schema/schema-node.ts'
import { toStoredSchema } from '../actions/schema/to-json-schema.ts'
import type { JsonSchema } from '../base/json.ts'
import { executionStatuses } from '../db/tables.ts'
import type { Operation, ToolTraits } from '../identity/operation.ts'

export type ObjectSchema = JsonSchema & { type: 'object' }

export interface Tool {
  name: string
  description: string
  inputSchema: ObjectSchema
  /** Describes a result's `data`. */
  outputSchema?: ObjectSchema
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; idempotentHint: boolean; openWorldHint: boolean }
}

export function actionTool(action: ActionVersion): Tool {
  const { name, contract, read_only } = action
  const preconditions = contract.preconditions.map(({ name, message }) => `- ${name}${message ? `: ${message}` : ''}`)
  const paragraphs = [
    action.description,
    preconditions.length > 0 && `Its preconditions, each with the refusal that it gives:\n${preconditions.join('\n')}`,
    contract.approval && "It may have to wait for a person's approval.",
  ]
  return {
    name,
    description: paragraphs.filter(Boolean).join('\n\n'),
    inputSchema: portable(action.input_schema),
    outputSchema: outcomeSchema(action.output_schema),
    // A write's triggers and follow-ups can delete rows or send messages, so it is never promised to do neither.
    annotations: annotate(
      read_only ? { effect: 'reads' } : { effect: 'changes', idempotent: alwaysDerivesKey(action), openWorld: true },
    ),
  }
}

/** A call that leaves out every field of the key has no key, and runs each time. */
function alwaysDerivesKey({ contract, input_schema }: ActionVersion): boolean {
  const root = input_schema as SchemaNode
  const isAlwaysGiven = (node: SchemaNode, [key, ...rest]: string[]): boolean => {
    if (key === undefined) return true
    const field = node.required?.includes(key) && node.properties?.[key]
    return !!field && !typesOf(field, root).includes('null') && isAlwaysGiven(field, rest)
  }
  return contract.idempotency?.some(({ path }) => isAlwaysGiven(root, path)) ?? false
}

export function operationTool(operation: Operation, traits: ToolTraits): Tool {
  const inputSchema = portable(toStoredSchema(operation.input, 'input'))
  // What HTTP takes from headers comes from the program around the model.
  for (const field of Object.keys(operation.http.headers ?? {})) delete (inputSchema.properties as JsonSchema)[field]
  return {
    name: `acta_${operation.name}`,
    description: [`${operation.summary}.`, operation.description].filter(Boolean).join(' '),
    inputSchema,
    annotations: annotate(traits),
  }
}

function annotate({ effect, idempotent = false, openWorld = false }: ToolTraits): Tool['annotations'] {
  return {
    readOnlyHint: effect === 'reads',
    destructiveHint: effect === 'changes',
    idempotentHint: effect === 'reads' || idempotent,
    openWorldHint: openWorld,
  }
}

/** Model providers refuse a combinator at the root and an array without `items`. Calls meet the full schema still. */
export function portable(stored: JsonSchema): ObjectSchema {
  const { $schema: _dialect, anyOf: _any, oneOf: _one, allOf: _all, ...root } = structuredClone(stored)
  for (const [node] of [...subschemas(root)]) {
    const schema = node as JsonSchema
    if (![schema.type].flat().includes('array') || typeof schema.items === 'object') continue
    if (schema.items === false) schema.maxItems ??= (schema.prefixItems as unknown[] | undefined)?.length ?? 0
    schema.items = {}
  }
  return { properties: {}, ...root, type: 'object' }
}

/** The output lies in a field, since it may be no object, and an unfinished call has none. */
function outcomeSchema(stored: JsonSchema | null): ObjectSchema {
  const relink = (key: string, value: unknown): unknown =>
    key === '$ref' && value === '#' ? '#/properties/output/anyOf/0' : value
  const { $schema: _dialect, $defs, ...declared } = JSON.parse(JSON.stringify(stored ?? {}), relink) as JsonSchema
  // A client checks a result against the list that it last read. After a deploy it would throw on work that is done.
  const output = { anyOf: [declared, { description: 'The output of another version of the action.' }] }
  return portable({
    properties: { execution_id: { type: 'string' }, status: { type: 'string', enum: executionStatuses }, output },
    required: ['execution_id', 'status'],
    ...($defs ? { $defs } : {}),
  })
}
