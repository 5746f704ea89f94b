import { Ajv2020 } from 'ajv/dist/2020.js'
import { inject } from 'vitest'

/** The document leaves answers open, so that clients survive new fields. Here an undeclared field is a fault. */
function close(_key, schema) {
  const isOpen = schema?.type === 'object' && schema.properties && !('additionalProperties' in schema)
  return isOpen ? { ...schema, additionalProperties: false } : schema
}

// It comes from the global setup, since a request for it could disturb a test that kills or freezes the API.
const { paths, components } = JSON.parse(inject('openApiDocument'), close)
const ajv = new Ajv2020({ strict: false, validateFormats: false, validateSchema: false, inlineRefs: false })
ajv.addSchema({ components }, 'document')

// As in the router, a fixed segment wins over a parameter.
const routes = Object.keys(paths)
  .sort((a, b) => a.split('{').length - b.split('{').length)
  .map((path) => ({ path, pattern: new RegExp(`^${path.replace(/\{[^}]+\}/g, '[^/]*')}$`) }))
const undescribed = ['/openapi.json', '/docs/json', '/mcp']
const refusal = { content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } } }
const validators = new Map()

function validatorOf(schema) {
  const text = JSON.stringify(schema).replaceAll('"$ref":"#/', '"$ref":"document#/')
  if (!validators.has(text)) validators.set(text, ajv.compile(JSON.parse(text)))
  return validators.get(text)
}

/** Throws unless the OpenAPI document declares the answer's status, media type and body. */
export function checkAnswer(method, url, { status, headers, body }) {
  const [path] = url.split('?')
  if (undescribed.includes(path)) return
  const fail = (reason) => {
    throw new Error(`${method} ${path} answered ${status}, against the OpenAPI document: ${reason}`)
  }
  const verb = method.toLowerCase()
  const route = routes.find((route) => paths[route.path][verb] && route.pattern.test(path))
  const responses = route ? paths[route.path][verb].responses : { default: refusal }
  const declared = responses[status] ?? (status >= 400 && (responses[`${String(status)[0]}XX`] ?? responses.default))
  if (!declared) fail('the status is not declared')
  const mediaType = headers.get('content-type')?.split(';')[0]
  const { schema } = declared.content?.[mediaType] ?? declared.content?.['*/*'] ?? {}
  if (!schema) fail(`${mediaType} is not declared`)
  if (schema.format === 'binary') return
  const validate = validatorOf(schema)
  if (!validate(body)) fail(JSON.stringify(validate.errors))
}
