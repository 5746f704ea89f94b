import type { FastifySchema } from 'fastify'
import { z } from 'zod'
import type { JsonSchema } from '../base/json.ts'
import { problemSchema } from '../base/problem.ts'
import type { Operation } from '../identity/operation.ts'

const componentPrefix = '#/components/schemas/'
const bytes = { type: 'string', format: 'binary' }

/** The named schemas that the given ones use, for the document's components. */
export function namedSchemas(operations: Operation[]): Record<string, JsonSchema> {
  const all = z.tuple([problemSchema, ...operations.map(({ output }) => output)])
  return pointToComponents(z.toJSONSchema(all).$defs ?? {})
}

/** Only describes the route. `invoker` checks the input, and Fastify's own validation is off. */
export function routeSchema({ name, tag, summary, description, input, output, http }: Operation): FastifySchema {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input' })
  const pick = (fields: string[], rename: Record<string, string> = {}): JsonSchema => ({
    type: 'object',
    properties: Object.fromEntries(fields.map((field) => [rename[field] ?? field, properties[field]])),
    required: fields.filter((field) => required.includes(field)).map((field) => rename[field] ?? field),
  })
  const inPath = [...http.path.matchAll(/:(\w+)/g)].map((match) => match[1] as string)
  const inHeaders = Object.keys(http.headers ?? {})
  const rest = Object.keys(properties).filter((field) => ![...inPath, ...inHeaders, http.body].includes(field))
  const inQuery = http.body === '*' ? (http.query ?? []) : rest

  const answer = (meaning: string, isProblem: boolean): object => ({
    description: meaning,
    content: isProblem
      ? { 'application/problem+json': { schema: refer(problemSchema) } }
      : { [http.download ?? 'application/json']: { schema: http.download ? bytes : refer(output) } },
  })
  const statuses = Object.entries(http.statuses ?? { 200: 'OK' })
  return {
    operationId: name,
    tags: [tag],
    summary,
    description,
    params: pick(inPath),
    headers: pick(inHeaders, http.headers),
    querystring: pick(inQuery),
    ...(http.body === '*' && { body: pick(rest.filter((field) => !inQuery.includes(field))) }),
    ...(http.body && http.body !== '*' && { body: { type: 'object', ...(properties[http.body] as object) } }),
    ...(http.upload && { consumes: ['application/octet-stream'], body: bytes }),
    response: {
      ...Object.fromEntries(statuses.map(([status, meaning]) => [status, answer(meaning, Number(status) >= 400)])),
      default: answer('The request was refused.', true),
    },
  }
}

/** Within a wrapper, Zod writes even the outermost named schema as a reference. */
function refer(schema: z.ZodType): unknown {
  return pointToComponents(z.toJSONSchema(z.array(schema)).items)
}

function pointToComponents<Schema>(schema: Schema): Schema {
  return JSON.parse(JSON.stringify(schema).replaceAll('"$ref":"#/$defs/', `"$ref":"${componentPrefix}`), nameFields)
}

/** Zod writes a record with fixed keys without naming them as properties, and generators then lose them. */
function nameFields(_key: string, value: unknown): unknown {
  const { propertyNames, additionalProperties, ...rest } = (value ?? {}) as JsonSchema
  const names = (propertyNames as { enum?: string[] } | undefined)?.enum
  if (!names) return value
  return { ...rest, properties: Object.fromEntries(names.map((name) => [name, additionalProperties])) }
}
