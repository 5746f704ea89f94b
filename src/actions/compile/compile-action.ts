import type { JsonSchema } from '../../base/json.ts'
import { UserError } from '../../base/user-error.ts'
import type { ActionContract, ActionVersion } from '../action-version.ts'
import type { Definition } from '../language/definition.ts'
import type { Program } from '../language/program.ts'
import { compileOutputCheck } from '../schema/output-check.ts'
import { toStoredSchema } from '../schema/to-json-schema.ts'
import { type Block, code, printBlock, raise, variablesIn, when } from './code.ts'
import { at, Compiler } from './compiler.ts'
import type { LiveSchema } from './live-schema.ts'
import { type CompiledPrecondition, compilePreconditions, readOnlyBlock, refuseUnless } from './preconditions.ts'
import { local } from './results.ts'
import { Scope } from './scope.ts'
import { compileFrom, compileKeyFromOutput, compilePatch } from './state.ts'
import { compileSteps } from './steps.ts'
import { outputTypes, parseIdempotency, parseTemplate, usesOutput } from './templates.ts'
import { toJsonb } from './value.ts'

/** A row of `acta.actions`, less what storing it adds. */
export interface ActionRow extends Omit<ActionVersion, 'action_id' | 'version'> {
  precondition_sql: string
  effect_sql: string
  max_attempts: number
  backoff_ms: number
}

export interface CompiledAction {
  row: ActionRow
  /** The PL/pgSQL of its function. */
  body: string
  /** Connections cache plans for these types, so a column that changes its type needs a new function. */
  variableTypes: string[]
}

const lookUpRule = 'A readOnly action cannot write, lock or change state. Remove this, or remove readOnly.'
const checkRule = 'load and preconditions only read. Move a write to effect, and a lock to locks.'

export async function compileAction(
  definition: Definition,
  program: Program,
  schema: LiveSchema,
): Promise<CompiledAction> {
  const { input, output, readOnly, state } = definition
  const inputSchema = await at('input', () => toStoredSchema(input, 'input'))
  const outputSchema = output ? await at('output', () => toStoredSchema(output, 'output')) : null
  refuseContradictions(definition, program)

  const scope = new Scope(schema)
  const checking = new Compiler(schema, scope, readOnly ? lookUpRule : checkRule)
  const acting = new Compiler(schema, scope, readOnly ? lookUpRule : undefined)

  const locks = await compileSteps(program.locks, new Compiler(schema, scope, undefined))
  const load = await compileSteps(program.load, checking)
  const preconditions = [
    ...(state?.from ? [compileFrom(state.from)] : []),
    ...(await compilePreconditions(program, checking)),
  ]
  const steps = [
    ...(await compileSteps(program.effect.steps, acting)),
    ...(await at('effect, result', () => compileOutput(program.effect.result, acting))),
    ...(await compilePatch(program, acting)),
  ]
  const contract = await compileContract(definition, program, preconditions, scope)

  const reads = [...load, ...preconditions.flatMap(refuseUnless)]
  const before: Block = [
    ...scope.inputs.guards,
    ...(locks.length > 0 ? when(code`acta_mode <> 'check'`, ...locks) : []),
    ...(checking.mayWrite && !readOnly ? readOnlyBlock(reads) : reads),
  ]
  const effect: Block = [
    ...(acting.mayWrite && !readOnly
      ? [code`set constraints all deferred;`, ...steps, code`set constraints all immediate;`]
      : steps),
    ...(outputSchema ? checkOutput(outputSchema) : []),
    ...(contract.state && usesOutput(contract.state.key) ? compileKeyFromOutput(contract.state.key) : []),
  ]

  return {
    row: {
      name: definition.name,
      description: definition.description,
      input_schema: inputSchema,
      output_schema: outputSchema,
      contract,
      precondition_sql: printBlock(before),
      effect_sql: printBlock(effect),
      read_only: readOnly,
      timeout_ms: definition.timeoutMs,
      max_attempts: definition.retry.maxAttempts,
      backoff_ms: definition.retry.backoffMs,
    },
    ...assemble([...before, ...when(code`acta_mode = 'check'`, code`return acta_result;`), ...effect]),
  }
}

function refuseContradictions({ readOnly, output, state, concurrency }: Definition, program: Program): void {
  if (readOnly && concurrency) throw new UserError('concurrency: a readOnly action is not queued. Use rateLimit.')
  if (readOnly && program.locks.length > 0) throw new UserError(`locks: ${lookUpRule}`)
  if (readOnly && (program.to !== undefined || program.set !== undefined)) throw new UserError(`state: ${lookUpRule}`)
  if (output && program.effect.result === undefined) {
    throw new UserError('The action declares an output, but its effect returns nothing. Return it, or remove output.')
  }
  if (state?.from && program.preconditions.some(({ name }) => name === 'state')) {
    throw new UserError('preconditions: the name "state" is taken by state.from. Choose another.')
  }
}

async function compileOutput(result: unknown, compiler: Compiler): Promise<Block> {
  return result === undefined ? [] : [code`acta_result.output := ${toJsonb(await compiler.value(result))};`]
}

function checkOutput(schema: JsonSchema): Block {
  const mismatch = local('acta_mismatch', 'text')
  return [
    code`${mismatch} := ${compileOutputCheck(schema, 'acta_result.output')};`,
    ...when(code`${mismatch} is not null`, raise('output_mismatch', [mismatch])),
  ]
}

async function compileContract(
  definition: Definition,
  program: Program,
  preconditions: CompiledPrecondition[],
  scope: Scope,
): Promise<ActionContract> {
  const { state, orderKey } = definition
  const outputType = outputTypes(definition, program.effect.result, scope)
  const key = state && (await at('state.key', () => parseTemplate(state.key, definition, outputType)))
  const creates = key !== undefined && usesOutput(key)
  if (creates && (state?.from?.some((step) => step !== null) || (program.to ?? program.set) === undefined)) {
    throw new UserError('state: a key built from output can only create a state. Give it to or set, and no from.')
  }
  const defaultOrderKey = key && !creates ? key : null
  return {
    preconditions: preconditions.map(({ name, fixedMessage }) => ({ name, message: fixedMessage })),
    state: key ? { key, from: state.from, to: typeof program.to === 'string' ? program.to : undefined } : null,
    order_key: orderKey ? await at('orderKey', () => parseTemplate(orderKey, definition)) : defaultOrderKey,
    idempotency: await at('idempotency', () => parseIdempotency(definition)),
    rate_limit: definition.rateLimit,
    concurrency: definition.concurrency,
  }
}

function assemble(statements: Block): Omit<CompiledAction, 'row'> {
  const variables = variablesIn(statements)
  const declarations = new Set(variables.flatMap(({ declaration }) => declaration ?? []))
  const body = printBlock([
    code`declare`,
    { indented: [code`acta_result acta_actions.result;`, ...[...declarations].map((line) => [line])] },
    code`begin`,
    // Assigning a field makes the result a row of NULLs, and not NULL.
    { indented: [code`acta_result.refused := null;`, ...statements, code`return acta_result;`] },
    code`end`,
  ])
  return { body, variableTypes: variables.map(({ type }) => type) }
}
