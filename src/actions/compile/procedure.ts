import { UserError } from '../../base/user-error.ts'
import type { Procedure } from '../language/program.ts'
import { type Block, code } from './code.ts'
import { at, type Compiler } from './compiler.ts'
import { type CompiledPrecondition, compileConditions } from './conditions.ts'
import { compileFrom, compilePatch } from './state.ts'
import { compileSteps, type StepRules } from './steps.ts'
import { toJsonb } from './value.ts'

export async function compilePreconditions(
  { prefix, from, preconditions }: Procedure,
  compiler: Compiler,
): Promise<CompiledPrecondition[]> {
  if (from && preconditions.some(({ name }) => name === 'state')) {
    throw new UserError(`${prefix}preconditions: the name "state" is taken by state.from. Choose another.`)
  }
  const named = await compileConditions(preconditions, `${prefix}precondition`, compiler)
  return from ? [compileFrom(from), ...named] : named
}

/** The steps, the output and the state's patch. `compiler` must be new, so that it knows whether these write. */
export async function compileEffect(
  procedure: Procedure,
  compiler: Compiler,
  rules: StepRules & { readOnly: boolean },
): Promise<Block> {
  const { prefix, effect } = procedure
  const block = await compileSteps(effect.steps, compiler, rules)
  if (effect.result !== undefined) {
    const output = await at(`${prefix}effect, result`, () => compiler.value(effect.result))
    block.push(code`acta_result.output := ${toJsonb(output)};`)
  }
  block.push(...(await compilePatch(procedure, compiler)))
  if (!compiler.mayWrite || rules.readOnly) return block
  return [code`set constraints all deferred;`, ...block, code`set constraints all immediate;`]
}
