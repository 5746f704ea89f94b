import { UserError } from '../../base/user-error.ts'
import { isSpread } from '../language/placeholder.ts'
import { suggest } from '../language/suggest.ts'
import { isPlainObject } from '../language/values.ts'
import { branchesOf, type SchemaNode } from '../schema/schema-node.ts'

/** Refuses a result that would fail the output check on every execution, as far as its written keys show. */
export function checkOutputKeys(result: unknown, schema: SchemaNode): void {
  const fault = findFault(result, schema, 'output')
  if (fault) throw new UserError(`effect, result: ${fault}`)
}

function findFault(result: unknown, schema: SchemaNode, label: string): string | undefined {
  if (!isPlainObject(result)) return undefined
  const branches = branchesOf(schema)?.filter(({ type }) => type !== 'null')
  if (branches) {
    const faults = branches.map((branch) => findFault(result, branch, label))
    return faults.every(Boolean) ? faults[0] : undefined
  }
  const { properties = {}, required = [], additionalProperties } = schema
  const keys = Object.keys(result)
  for (const key of keys.filter((key) => !isSpread(key))) {
    const field = Object.hasOwn(properties, key) ? properties[key] : undefined
    if (!field && additionalProperties === false) {
      return `${label} has no field "${key}". ${suggest(key, Object.keys(properties))} Rename it, or add it to the schema.`
    }
    // A spread that comes later may replace the field.
    const fault = field && !keys.some(isSpread) && findFault(result[key], field, `${label}.${key}`)
    if (fault) return fault
  }
  const missing = keys.some(isSpread) ? undefined : required.find((key) => !keys.includes(key))
  return missing && `${label} needs the field "${missing}". Return it, or make it .optional() in the schema.`
}
