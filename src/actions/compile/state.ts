import { UserError } from '../../base/user-error.ts'
import type { TemplatePart } from '../action-version.ts'
import { isSpread, referenceOf } from '../language/placeholder.ts'
import type { Procedure } from '../language/program.ts'
import { isPlainObject, isSql } from '../language/values.ts'
import { type Block, type Code, code, join, quote, raise, when } from './code.ts'
import { at, type Compiler } from './compiler.ts'
import type { CompiledPrecondition } from './conditions.ts'
import type { TemplateField } from './templates.ts'
import { jsonKey, toJsonb } from './value.ts'

export function compileFrom(from: (string | null)[]): CompiledPrecondition {
  const steps = from.filter((step) => step !== null)
  const mayBeNew = from.includes(null)
  const tests = [
    ...(steps.length > 0 ? [`acta_state ->> 'step' in (${steps.map(quote).join(', ')})`] : []),
    ...(mayBeNew ? ['acta_state is null'] : []),
  ]
  const wanted = [
    ...(steps.length > 0 ? [`be at step ${steps.map((step) => `"${step}"`).join(' or ')}`] : []),
    ...(mayBeNew ? ['not exist yet'] : []),
  ].join(', or ')
  const atStep = `coalesce('is at step "' || (acta_state ->> 'step') || '"', 'has no step')`
  const present = `case when acta_state is null then 'does not exist' else ${atStep} end`
  return {
    name: 'state',
    holds: { prelude: [], test: code`(${tests.join(' or ')})` },
    message: code`'The state ' || ${present} || ${quote(`, and must ${wanted}.`)}`,
    fixedMessage: null,
  }
}

export async function compilePatch({ prefix, set, to }: Procedure, compiler: Compiler): Promise<Block> {
  if (set === undefined && to === undefined) return []
  const parts: Code[] = []
  const guards: Block = []
  if (set !== undefined) parts.push(await at(`${prefix}state.set`, () => compileSet(set, to, compiler, guards)))
  if (typeof to === 'string') {
    parts.push(code`${quote(JSON.stringify({ step: to }))}::jsonb`)
  } else if (to !== undefined) {
    const { sql } = await at(`${prefix}state.to`, () => compiler.value(to))
    parts.push(code`jsonb_build_object('step', ${sql}::text)`)
    const message = quote('state.to gave NULL, and not the name of a step.')
    guards.push(...when(code`acta_result.state_patch ->> 'step' is null`, raise('output_mismatch', [message])))
  }
  return [code`acta_result.state_patch := ${join(parts, ' || ')};`, ...guards]
}

async function compileSet(set: unknown, to: unknown, compiler: Compiler, guards: Block): Promise<Code> {
  if (isPlainObject(set)) {
    if (to !== undefined && 'step' in set) throw new UserError('"step" is what state.to sets. Remove one of the two.')
    if (!Object.keys(set).some(isSpread)) return (await compiler.value(set)).json
  } else if (!referenceOf(set) && !isSql(set)) {
    throw new UserError('Give an object of the fields to replace.')
  }
  const message = quote('state.set did not give an object.')
  guards.push(...when(code`jsonb_typeof(acta_result.state_patch) <> 'object'`, raise('output_mismatch', [message])))
  return code`coalesce(${toJsonb(await compiler.value(set))}, '{}')`
}

export function compileKeyFromOutput(key: TemplatePart[]): Block {
  const text = key.map((part) => (typeof part === 'string' ? quote(part) : renderField(part))).join(' || ')
  const message = quote("A field of the state's key is missing.")
  return [
    code`acta_result.state_key := ${text};`,
    ...when(code`acta_result.state_key is null`, raise('output_mismatch', [message])),
  ]
}

function renderField({ source, path, lowercase }: TemplateField): string {
  if (source === 'caller' && path.length === 1) return `acta_${path[0]}`
  const root = { input: 'acta_input', output: 'acta_result.output', caller: 'acta_claims' }[source]
  const keys = source === 'caller' ? path.slice(1) : path
  return `${lowercase ? 'lower' : ''}(${[root, ...keys.map((key) => jsonKey(key))].join(' ')} #>> '{}')`
}
