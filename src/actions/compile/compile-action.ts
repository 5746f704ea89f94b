import type { JsonSchema } from '../../base/json.ts'
import { UserError } from '../../base/user-error.ts'
import type { ActionContract, ActionVersion } from '../action-version.ts'
import { storedMovesOf } from '../authoring/state-machines.ts'
import type { Definition } from '../language/definition.ts'
import type { Procedure, Program } from '../language/program.ts'
import { compileOutputCheck } from '../schema/output-check.ts'
import type { SchemaNode } from '../schema/schema-node.ts'
import { toStoredSchema } from '../schema/to-json-schema.ts'
import { type Block, code, printBlock, quote, raise, variablesIn, when } from './code.ts'
import { at, Compiler } from './compiler.ts'
import {
  type CompiledPrecondition,
  compileApproval,
  compileConditions,
  failUnless,
  readOnlyBlock,
  refuseUnless,
} from './conditions.ts'
import { deriveKind } from './kind.ts'
import type { LiveSchema } from './live-schema.ts'
import { checkOutputKeys } from './output-keys.ts'
import { compileEffect, compilePreconditions } from './procedure.ts'
import { local } from './results.ts'
import { Scope } from './scope.ts'
import { compileKeyFromOutput } from './state.ts'
import { compileSteps } from './steps.ts'
import { outputTypes, parseIdempotency, parseTemplate, refuseSensitiveKey, usesOutput } from './templates.ts'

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
const checkRule = 'load and preconditions only read, as does approval. Move a write to effect, and a lock to locks.'
const afterRule = 'postconditions only read. Move this to effect.'

export async function compileAction(
  definition: Definition,
  program: Program,
  schema: LiveSchema,
): Promise<CompiledAction> {
  const { input, output, readOnly, maxRows } = definition
  const inputSchema = await at('input', () => toStoredSchema(input, 'input'))
  const outputSchema = output ? await at('output', () => toStoredSchema(output, 'output')) : null
  refuseContradictions(definition, program)
  if (outputSchema) checkOutputKeys(program.effect.result, outputSchema as SchemaNode)

  const scope = new Scope(schema, { input: inputSchema, original: outputSchema })
  const reads = await findReads(definition, schema)
  const checking = new Compiler(schema, scope, readOnly ? lookUpRule : checkRule, reads)
  const verifying = new Compiler(schema, scope, afterRule)
  const acting = (): Compiler => new Compiler(schema, scope, readOnly ? lookUpRule : undefined)
  const reading = ({ mayWrite }: Compiler, block: Block): Block =>
    mayWrite && !readOnly ? readOnlyBlock(block) : block

  const locks = await compileSteps(program.locks, acting(), { maxRows })
  const load = await compileSteps(program.load, checking, { maxRows })
  const preconditions = await compilePreconditions(program, checking)
  const approval = await compileApproval(program.approval, definition.approvalExpiresMs, checking)
  const checks = reading(checking, [...load, ...preconditions.flatMap(refuseUnless), ...approval])
  const effecting = acting()
  const steps = await compileEffect(program, effecting, { maxRows, readOnly, previewed: true })
  const postconditions = await compileConditions(program.postconditions, 'postcondition', verifying)
  const contract = await compileContract(definition, program, preconditions, scope)
  await at('state.key', () =>
    refuseSensitiveKey(contract.state?.key ?? [], { input: inputSchema, output: outputSchema }),
  )
  contract.kind = definition.kind ?? deriveKind(readOnly, effecting.writes, contract.state)

  async function compileRollback(rollback: Procedure): Promise<Block> {
    const own = await compilePreconditions(rollback, checking)
    return [
      ...locks,
      ...reading(checking, [...load, ...own.flatMap(refuseUnless)]),
      ...(contract.rollback === 'sets state' ? [code`acta_result.state_patch := '{}';`] : []),
      ...(await compileEffect(rollback, acting(), { maxRows, readOnly })),
      code`return acta_result;`,
    ]
  }
  const undo = program.rollback
    ? await compileRollback(program.rollback)
    : [raise('no_rollback', [quote(`The action ${definition.name} has no rollback.`)])]

  const before: Block = [
    ...scope.inputs.guards,
    ...(locks.length > 0 ? when(code`acta_mode <> 'check'`, ...locks) : []),
    ...checks,
  ]
  const effect: Block = [
    ...steps,
    ...(outputSchema ? checkOutput(outputSchema) : []),
    ...reading(verifying, postconditions.flatMap(failUnless)),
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
    ...assemble([
      ...when(code`acta_mode = 'rollback'`, ...undo),
      ...before,
      ...when(code`acta_mode = 'check'`, code`return acta_result;`),
      ...effect,
    ]),
  }
}

function refuseContradictions({ readOnly, output, state, concurrency, rollback }: Definition, program: Program): void {
  if (readOnly && concurrency) throw new UserError('concurrency: a readOnly action is not queued. Use rateLimit.')
  if (readOnly && program.locks.length > 0) throw new UserError(`locks: ${lookUpRule}`)
  if (readOnly && (program.to !== undefined || program.set !== undefined)) throw new UserError(`state: ${lookUpRule}`)
  if (output && program.effect.result === undefined) {
    throw new UserError('The action declares an output, but its effect returns nothing. Return it, or remove output.')
  }
  if (readOnly && program.approval !== undefined) {
    throw new UserError('approval: a readOnly action is answered at once, and cannot wait. Remove one of the two.')
  }
  if (readOnly && rollback) throw new UserError('rollback: a readOnly action leaves nothing to undo. Remove it.')
  if (rollback?.state && !state) {
    throw new UserError("rollback.state: the action declares no state. Add state: { key: '…' }.")
  }
  if (rollback && !rollback.effect && !state) throw new UserError('rollback: it does nothing. Give it an effect.')
}

async function findReads({ reads }: Definition, schema: LiveSchema): Promise<number[] | undefined> {
  if (!reads) return undefined
  const oids: number[] = []
  for (const name of reads) {
    const oid = await at('reads', () => schema.findRelation(name))
    if (!oid) throw new UserError(`reads: "${name}" does not exist. Check the name, or create it before deploying.`)
    oids.push(oid)
  }
  return oids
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
    moves: key ? storedMovesOf({ definition, program }) : undefined,
    order_key: orderKey ? await at('orderKey', () => parseTemplate(orderKey, definition)) : defaultOrderKey,
    idempotency: await at('idempotency', () => parseIdempotency(definition)),
    rate_limit: definition.rateLimit,
    concurrency: definition.concurrency,
    target_ms: definition.targetMs,
    approval: program.approval === undefined ? undefined : true,
    rollback: definition.rollback && (definition.rollback.state ? 'sets state' : 'restores state'),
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
