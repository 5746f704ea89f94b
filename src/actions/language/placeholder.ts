import { ExpressionWrapper, ValueNode } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import { type Field, fieldNames, isList, member, requireMember } from './field.ts'
import type { Reference, Source } from './program.ts'

const references = new WeakMap<object, Reference>()

export const referenceOf = (value: unknown): Reference | undefined => references.get(value as object)

/** A row's columns are not known while callbacks run, so `{ ...row }` leaves the row under a key that starts so. */
export const spreadPrefix = '\u0000...'
let spreads = 0

export const isSpread = (key: string): boolean => key.startsWith(spreadPrefix)

/** Kysely asks any object for these. */
const probes = new Set(['dynamicReference', 'isRawBuilder', 'isSelectQueryBuilder'])
const coercions = new Set<string | symbol>([Symbol.toPrimitive, 'toString', 'valueOf', 'toJSON'])
const listMethods = new Set<string | symbol>([Symbol.iterator, 'map', 'flatMap', 'forEach', 'reduce'])

export function placeholder(label: string, source: Source): object {
  return create({ source, path: [], label }, 'field' in source ? source.field : undefined)
}

/** `field` is known only where there is a schema. The fields of all else are checked when the action is compiled. */
function create(reference: Reference, field: Field | undefined): object {
  const { source, path, label } = reference
  const names = field ? fieldNames(field) : []
  const child = (key: string, childField?: Field): object =>
    create({ source, path: [...path, key], label: `${label}.${key}` }, childField)

  const get = (_: object, key: string | symbol): unknown => {
    if (key === 'toOperationNode') return () => ValueNode.create(proxy)
    if (typeof key === 'string' && names.includes(key)) return child(key, field && member(field, key))
    if (coercions.has(key)) {
      throw new UserError(
        `${label} is a placeholder, and has no value at deploy for JavaScript to compute with. ` +
          `Work on it inside the sql tag: sql\`… \${${label}} …\`.`,
      )
    }
    if (listMethods.has(key)) {
      throw new UserError(
        `${label} is a placeholder, so JavaScript cannot loop over it. ` +
          'Work on a list in SQL, with unnest() or jsonb_to_recordset().',
      )
    }
    if (typeof key === 'symbol' || key === 'expressionType' || probes.has(key)) return undefined
    if (key === 'as') return (alias: string) => new ExpressionWrapper(ValueNode.create(proxy)).as(alias)
    if (isSpread(key)) return proxy
    if (!field || (key === 'length' && isList(field))) return child(key)
    return child(key, requireMember(field, key, label))
  }

  const proxy: object = new Proxy(
    {},
    {
      get,
      has: (_, key) => key === 'expressionType' || key === 'toOperationNode',
      ownKeys: () => (names.length > 0 ? names : [`${spreadPrefix}${spreads++}`]),
      getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
      set: () => {
        throw new UserError(`${label} is a placeholder, and cannot be changed. Build a new object instead.`)
      },
    },
  )
  references.set(proxy, reference)
  return proxy
}
