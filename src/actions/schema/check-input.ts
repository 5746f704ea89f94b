import { invalidInput } from '../../base/errors.ts'
import type { JsonSchema } from '../../base/json.ts'
import { createAjv } from './create-ajv.ts'
import { InputWalk } from './input-walk.ts'
import { SchemaFacts } from './schema-facts.ts'
import { type SchemaNode, subschemas } from './schema-node.ts'

type Input = Record<string, unknown>

/**
 * The check for a schema from `toStoredSchema`. It returns the input with defaults filled and numeric strings read,
 * or throws `invalid_input`. The value that it is given is never changed.
 */
export function createInputCheck(schema: JsonSchema): (value: unknown) => Input {
  let check: ((value: unknown) => Input) | undefined
  return (value) => {
    check ??= compile(schema as SchemaNode)
    return check(value)
  }
}

/**
 * Ajv decides. Its errors, defaults and coercion are not used: within a union it reports every branch and fills in
 * nothing, and asked for all errors it has no limit.
 */
function compile(root: SchemaNode): (value: unknown) => Input {
  const ajv = createAjv(root)
  const isValid = ajv.compile<Input>(root)
  const facts = new SchemaFacts(root, ajv)
  const hasDefaults = [...subschemas(root)].some(([node]) => 'default' in node)

  return (value) => {
    if (isValid(value)) return hasDefaults ? (new InputWalk(facts, 'valid').visit(root, value) as Input) : value
    const walk = new InputWalk(facts, 'unchecked')
    const mended = walk.visit(root, value)
    if (walk.issues.length > 0) throw invalidInput(walk.issues)
    if (isValid(mended)) return mended
    throw invalidInput([{ path: '', message: `${ajv.errorsText(isValid.errors, { dataVar: 'The input' })}.` }])
  }
}
