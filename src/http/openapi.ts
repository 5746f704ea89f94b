import type { ActionVersion } from '../actions/action-version.ts'
import type { JsonSchema } from '../base/json.ts'

interface PathOperation {
  operationId: string
  parameters?: { in: string; name: string }[]
  responses: Record<string, { content?: Record<string, { schema: JsonSchema }> }>
}

export interface OpenApiDocument {
  paths: Record<string, { post?: PathOperation }>
  components: { schemas: Record<string, JsonSchema> }
}

const actionPath = '/actions/{name}/'

/** Adds typed paths for the given actions to a copy of the document, since Fastify takes no routes once it listens. */
export function withActionPaths(base: OpenApiDocument, actions: ActionVersion[]): OpenApiDocument {
  const paths = { ...base.paths }
  const schemas = { ...base.components.schemas }
  const generic = Object.entries(base.paths).filter(([path]) => path.startsWith(actionPath))
  for (const action of actions) {
    const id = identifier(action.name)
    const input = addSchema(schemas, `${id}_input`, action.input_schema)
    const output = action.output_schema ? addSchema(schemas, `${id}_output`, action.output_schema) : {}
    for (const [path, { post }] of generic) {
      if (!post) continue
      const verb = path.slice(actionPath.length)
      const typed = {
        ...post,
        operationId: `${verb}__${id}`,
        tags: [action.name],
        summary: `${verb} ${action.name}`,
        description: action.description,
        parameters: post.parameters?.filter((parameter) => parameter.in !== 'path'),
        requestBody: { required: true, content: { 'application/json': { schema: input } } },
        responses: { ...post.responses, ...(verb === 'execute' && { 200: success(input, output) }) },
      }
      paths[`/actions/${action.name}/${verb}`] = { post: typed }
    }
  }
  return { ...base, paths, components: { ...base.components, schemas } }
}

/** Client generators treat `a-b` and `a_b` as one name. An action's own has no capitals, so this cannot collide. */
function identifier(name: string): string {
  return name.replace(/-([a-z])?/g, (_, letter?: string) => (letter ? letter.toUpperCase() : '_D_'))
}

function success(input: JsonSchema, output: JsonSchema): PathOperation['responses'][string] & { description: string } {
  const typed = { type: 'object', properties: { input, output }, required: ['input', 'output'] }
  const schema = { allOf: [{ $ref: '#/components/schemas/Execution' }, typed] }
  return { description: 'It succeeded.', content: { 'application/json': { schema } } }
}

/** A stored schema's references start at its own root, so each definition becomes a component of its own. */
function addSchema(schemas: Record<string, JsonSchema>, name: string, stored: JsonSchema): JsonSchema {
  const definitions = Object.keys(stored.$defs ?? {})
  const relink = (key: string, value: unknown): unknown => {
    if (key !== '$ref' || typeof value !== 'string') return value
    const index = definitions.indexOf(value.replace('#/$defs/', ''))
    return `#/components/schemas/${name}${index < 0 ? '' : `_${index + 1}`}`
  }
  const { $schema: _dialect, $defs = {}, ...root } = JSON.parse(JSON.stringify(stored), relink) as JsonSchema
  schemas[name] = root
  for (const [index, schema] of Object.values($defs as Record<string, JsonSchema>).entries()) {
    schemas[`${name}_${index + 1}`] = schema
  }
  return { $ref: `#/components/schemas/${name}` }
}
