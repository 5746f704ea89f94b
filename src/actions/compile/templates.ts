import type { JsonSchema } from '../../base/json.ts'
import { UserError } from '../../base/user-error.ts'
import type { ActionContract, TemplatePart } from '../action-version.ts'
import type { Definition } from '../language/definition.ts'
import { type Field, fieldOf, requireMember, sqlTypeOf } from '../language/field.ts'
import { placeholder } from '../language/placeholder.ts'
import { isSensitiveAt } from '../sensitive.ts'
import type { Scope } from './scope.ts'

export type TemplateField = Exclude<TemplatePart, string>

/** Types that are no single value, or whose values have several spellings. */
const unfitForKeys = /^(jsonb?|numeric|real|double precision|time.*|interval|.*\[\])$/

/** Gives the SQL type of an output field. */
type OutputType = (path: string[]) => Promise<string>

export function outputTypes({ output }: Definition, result: unknown, scope: Scope): OutputType {
  return async (path) => {
    if (output) return requiredType(output, 'output', path)
    const root = placeholder('output', { kind: 'value', value: result ?? {} })
    return (await scope.value(path.reduce((value, key) => Reflect.get(value, key), root))).type ?? 'text'
  }
}

export async function parseTemplate(
  template: string,
  definition: Definition,
  outputType?: OutputType,
): Promise<TemplatePart[]> {
  const parts: TemplatePart[] = []
  for (const [index, piece] of template.split(/\{([^{}]*)\}/).entries()) {
    if (index % 2 === 1) parts.push(await parseField(piece.trim(), definition, outputType))
    else if (/[{}]|\$$/.test(piece)) throw new UserError(`"${template}" is no template. Write 'loan-{input.id}'.`)
    else if (piece) parts.push(piece)
  }
  return parts
}

async function parseField(name: string, definition: Definition, outputType?: OutputType): Promise<TemplateField> {
  const [source, ...path] = name.split('.')
  if (source === 'caller' && /^(agent_id|tenant_id|claims\.[^.]+)$/.test(path.join('.'))) return { source, path }
  if (source === 'input') return keyField(source, path, requiredType(definition.input, source, path))
  if (source === 'output' && outputType) return keyField(source, path, await outputType(path))
  const output = outputType ? '{output.field}, ' : ''
  throw new UserError(
    `{${name}} is not known. Use {input.field}, ${output}{caller.agent_id}, {caller.tenant_id} or {caller.claims.name}.`,
  )
}

function keyField(source: 'input' | 'output', path: string[], type: string): TemplateField {
  if (!unfitForKeys.test(type)) return type === 'uuid' ? { source, path, lowercase: true } : { source, path }
  throw new UserError(
    `{${[source, ...path].join('.')}} is ${type}. A key takes only strings, integers, enums, booleans and UUIDs.`,
  )
}

function follow(schema: Definition['input'], source: string, path: string[]): Field {
  return path.reduce(
    (field, key, depth) => requireMember(field, key, [source, ...path.slice(0, depth)].join('.')),
    fieldOf(schema),
  )
}

/** Of the types that `.meta({ pg })` names, only uuid changes how a key is spelled. */
const jsonTypeOf = (field: Field): string => sqlTypeOf({ ...field, pg: field.pg === 'uuid' ? 'uuid' : undefined })

function requiredType(schema: Definition['input'], source: string, path: string[]): string {
  const field = follow(schema, source, path)
  if (!field.optional && !field.nullable && field.fallback === undefined) return jsonTypeOf(field)
  throw new UserError(`{${[source, ...path].join('.')}} may be missing, and a key cannot be. Make the field required.`)
}

export function parseIdempotency({ idempotency, input }: Definition): ActionContract['idempotency'] {
  if (!idempotency) return null
  return idempotency.map((name) => {
    const path = name.split('.')
    return jsonTypeOf(follow(input, 'input', path)) === 'uuid' ? { path, lowercase: true } : { path }
  })
}

/** A state's key is its address, which other agents list and can guess at, so no mask could hide a part of it. */
export function refuseSensitiveKey(key: TemplatePart[], schemas: Record<'input' | 'output', JsonSchema | null>): void {
  for (const part of key) {
    if (typeof part === 'string' || part.source === 'caller') continue
    if (!isSensitiveAt(schemas[part.source], part.path)) continue
    throw new UserError(
      `{${[part.source, ...part.path].join('.')}} is sensitive, and other agents see a state's key. Build it from an id.`,
    )
  }
}

export const usesOutput = (key: TemplatePart[]): boolean =>
  key.some((part) => typeof part !== 'string' && part.source === 'output')
