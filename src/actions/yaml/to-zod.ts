import { z } from 'zod'
import { suggest } from '../language/suggest.ts'
import { type DataSchema, stringFormats } from './data-schema.ts'
import { Fault, type Path } from './fault.ts'

/** A node whose keywords are removed as they are used. */
type Take = <Keyword extends keyof DataSchema>(keyword: Keyword) => DataSchema[Keyword]
type Convert = (node: DataSchema, ...keys: Path) => z.ZodType

const notes = ['title', 'description', 'examples', 'deprecated', 'sensitive', 'pg'] as const

/** `z.fromJSONSchema` skips the keywords that it cannot apply. Here one that is left over is an error. */
export function toZod({ $defs = {}, ...root }: DataSchema, rootPath: Path): z.ZodType {
  const named = new Map<string, z.ZodType>()

  function convert(node: DataSchema, path: Path): z.ZodType {
    const left = new Set(Object.keys(node).filter((keyword) => keyword !== '$schema' && keyword !== '$comment'))
    const take: Take = (keyword) => (left.delete(keyword) ? node[keyword] : undefined)
    const meta = Object.fromEntries(notes.filter((note) => note in node).map((note) => [note, take(note)]))
    const fallback = take('default')
    const ref = take('$ref')
    const base = ref ? follow(ref, path) : build(take, path, (inner, ...keys) => convert(inner, [...path, ...keys]))
    const [unused] = left
    if (unused) {
      throw new Fault([...path, unused], 'this would have no effect here. Give the type that it limits, or remove it.')
    }
    const noted = Object.keys(meta).length > 0 ? base.meta(meta) : base
    return fallback === undefined ? noted : noted.default(fallback)
  }

  function follow(ref: string, path: Path): z.ZodType {
    const known = Object.keys($defs).map((name) => `#/$defs/${name}`)
    if (known.includes(ref)) return z.lazy(() => named.get(ref) as z.ZodType)
    throw new Fault([...path, '$ref'], `there is no "${ref}". Refer to this schema's own $defs, as '#/$defs/name'.`)
  }

  for (const [name, node] of Object.entries($defs)) {
    named.set(`#/$defs/${name}`, convert(node, [...rootPath, '$defs', name]))
  }
  return convert(root, rootPath)
}

function build(take: Take, path: Path, convert: Convert): z.ZodType {
  for (const [keyword, combine] of [['anyOf', z.union] as const, ['oneOf', z.xor] as const]) {
    const options = take(keyword)
    if (options) return combine(options.map((option, index) => convert(option, keyword, index)))
  }
  const types = [take('type') ?? []].flat()
  const options = types.map((type) => ofType(type, take, path, convert))
  const typed = options.length > 1 ? z.union(options) : (options[0] ?? z.unknown())

  const constant = take('const')
  const values = constant === undefined ? take('enum') : [constant]
  if (!values) return typed
  const misfit = values.find((value) => !typed.safeParse(value).success)
  if (misfit !== undefined) throw new Fault(path, `${JSON.stringify(misfit)} does not fit the type and its limits.`)
  return constant === undefined && values.every((value) => typeof value === 'string')
    ? z.enum(values)
    : z.literal(values)
}

function ofType(type: string, take: Take, path: Path, convert: Convert): z.ZodType {
  const limits = <Checked>(checks: Partial<Record<keyof DataSchema, (limit: number) => z.core.$ZodCheck<Checked>>>) =>
    Object.entries(checks).flatMap(([keyword, check]) => {
      const limit = take(keyword as keyof DataSchema)
      return typeof limit === 'number' ? check(limit) : []
    })
  const formatted = <Schema>(formats: Record<string, Schema>, plain: Schema): Schema => {
    const format = take('format')
    const schema = format === undefined ? plain : formats[format]
    if (!schema) throw new Fault([...path, 'format'], `${format} is no format of the type ${type}.`)
    return schema
  }

  switch (type) {
    case 'string':
      return formatted(stringFormats as Record<string, z.ZodString>, z.string()).check(
        ...limits<string>({ minLength: z.minLength, maxLength: z.maxLength }),
        ...patternChecks(take('pattern'), [...path, 'pattern']),
      )
    case 'integer':
    case 'number':
      return (type === 'number' ? z.number() : formatted({ int32: z.int32(), int64: z.int() }, z.int())).check(
        ...limits<number>({ minimum: z.gte, maximum: z.lte, exclusiveMinimum: z.gt, exclusiveMaximum: z.lt }),
        ...limits<number>({ multipleOf: z.multipleOf }),
      )
    case 'array':
      return z
        .array(convert(take('items') ?? {}, 'items'))
        .check(...limits<unknown[]>({ minItems: z.minLength, maxItems: z.maxLength }))
    case 'object':
      return objectOf(take, path, convert)
    default:
      return type === 'null' ? z.null() : z.boolean()
  }
}

function patternChecks(pattern: string | undefined, path: Path): z.core.$ZodCheck<string>[] {
  try {
    return pattern === undefined ? [] : [z.regex(new RegExp(pattern, 'u'))]
  } catch (error) {
    throw new Fault(path, `${(error as Error).message}.`)
  }
}

function objectOf(take: Take, path: Path, convert: Convert): z.ZodType {
  const properties = take('properties') ?? {}
  const required = take('required') ?? []
  const unknown = required.find((name) => !Object.hasOwn(properties, name))
  if (unknown !== undefined) {
    throw new Fault([...path, 'required'], `"${unknown}" is no property. ${suggest(unknown, Object.keys(properties))}`)
  }
  const fields = Object.entries(properties).map(([name, node]) => {
    const field = convert(node, 'properties', name)
    if (!('default' in node)) return [name, required.includes(name) ? field : field.optional()]
    if (!required.includes(name)) return [name, field]
    throw new Fault([...path, 'required'], `"${name}" has a default, so it cannot be required. Remove one of the two.`)
  })
  const object = z.object(Object.fromEntries(fields))
  const others = take('additionalProperties')
  return others ? object.catchall(convert(others === true ? {} : others, 'additionalProperties')) : object
}
