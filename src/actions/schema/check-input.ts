import { invalidInput } from '../../base/errors.ts'
import { issueAt } from '../../base/input-issue.ts'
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
 * Ajv passes valid input. Its errors, defaults and coercion are not used: within a union it reports every branch and
 * fills in nothing, and asked for all errors it has no limit.
 */
function compile(root: SchemaNode): (value: unknown) => Input {
  const ajv = createAjv(root)
  const facts = new SchemaFacts(root, ajv)
  const nodes = [...subschemas(root)].map(([node]) => node)
  const hasDefaults = nodes.some((node) => 'default' in node)

  const walkUnchecked = (value: unknown): Input => {
    const walk = new InputWalk(facts, 'unchecked')
    const mended = walk.visit(root, value)
    if (walk.issues.length > 0) throw invalidInput(walk.issues.map(({ path, message }) => issueAt(path, message())))
    return mended as Input
  }
  // Ajv descends into every branch, so on these schemas each level of a tiny input could double its work.
  const hasRivalBranches = (node: SchemaNode): boolean =>
    facts.branchesFor(node, ['object']).length > 1 || facts.branchesFor(node, ['array']).length > 1
  if (nodes.some((node) => node.$ref) && nodes.some(hasRivalBranches)) return walkUnchecked

  const isValid = ajv.compile<Input>(root)
  return (value) => {
    if (isValid(value)) return hasDefaults ? (new InputWalk(facts, 'valid').visit(root, value) as Input) : value
    const mended = walkUnchecked(value)
    if (isValid(mended)) return mended
    throw invalidInput([{ path: '', message: `${ajv.errorsText(isValid.errors, { dataVar: 'The input' })}.` }])
  }
}
