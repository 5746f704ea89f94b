import type { ParamPattern } from 'oxc-parser'
import { type Closure, context, contextFields, memberOf, placeholder, unknown, type Value } from './values.ts'

const writesSql = /\bsql[`<]|\b(step|query)\.(run|one|maybe|many|if)\b/

/** The arguments of a function whose callers are out of sight, as far as its parameters show them. */
export function guessArguments(closure: Closure, source: string): Value[] {
  return closure.node.params.map((parameter) => {
    if (takesContext(parameter) && writesSql.test(source)) return context()
    const type = 'typeAnnotation' in parameter ? parameter.typeAnnotation?.typeAnnotation : undefined
    if (type?.type !== 'TSTypeReference' || type.typeName.type !== 'Identifier') return unknown
    const imported = closure.scope.get(type.typeName.name)
    if (imported.kind !== 'external') return unknown
    if (imported.name === 'acta-server.Placeholder') return placeholder
    return /^acta-server\.(Steps|Queries)$/.test(imported.name) ? memberOf(context(), 'step') : unknown
  })
}

/** Such as `({ input, step }) =>`, with no type to say otherwise. `{ state }` alone may well be an address. */
function takesContext(parameter: ParamPattern): boolean {
  if (parameter.type !== 'ObjectPattern' || parameter.typeAnnotation) return false
  const keys = parameter.properties.map((part) =>
    part.type === 'Property' && part.key.type === 'Identifier' ? part.key.name : '',
  )
  return (
    keys.every((key) => contextFields.has(key)) &&
    keys.some((key) => ['input', 'loaded', 'output', 'step'].includes(key))
  )
}
