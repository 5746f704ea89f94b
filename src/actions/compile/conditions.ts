import type { NamedCondition, Procedure } from '../language/program.ts'
import { type Block, type Code, code, quote, when } from './code.ts'
import { at, type CompiledCondition, type Compiler } from './compiler.ts'

export interface CompiledPrecondition {
  name: string
  holds: CompiledCondition
  message: Code
  /** Null where SQL computes it. */
  fixedMessage: string | null
}

export async function compileConditions(
  conditions: NamedCondition[],
  kind: `${Procedure['prefix']}precondition` | 'postcondition',
  compiler: Compiler,
): Promise<CompiledPrecondition[]> {
  const compiled: CompiledPrecondition[] = []
  for (const { name, holds, message } of conditions) {
    const fallback = `The ${kind.replace('.', ' ')} "${name}" does not hold.`
    compiled.push({
      name,
      holds: await at(`${kind} "${name}"`, () => compiler.condition(holds)),
      message: await at(`${kind} "${name}", message`, () => compiler.text(message, fallback)),
      fixedMessage: message === undefined ? fallback : typeof message === 'string' ? message : null,
    })
  }
  return compiled
}

/** Only a condition that is surely false spares the approval. */
export async function compileApproval(condition: unknown, expiresMs: number, compiler: Compiler): Promise<Block> {
  if (condition === undefined) return []
  const { prelude, test } = await at('approval', () => compiler.condition(condition, false))
  const wait = [
    code`acta_result.approval_ms := ${String(expiresMs)};`,
    ...when(code`acta_mode <> 'preview'`, code`return acta_result;`),
  ]
  return when(code`acta_mode <> 'approved'`, ...prelude, ...when(code`${test} is not false`, ...wait))
}

/** A postcondition raises, so that the effect is undone. */
export function failUnless({ name, holds, message }: CompiledPrecondition): Block {
  const detail = code`json_build_object('code', 'postcondition_failed', 'message', acta_result.message, 'postcondition', ${quote(name)})`
  return [
    ...holds.prelude,
    ...when(
      code`${holds.test} is not true`,
      code`acta_result.message := ${message};`,
      code`raise exception using errcode = 'AC004', message = acta_result.message, detail = ${detail}::text;`,
    ),
  ]
}

export function refuseUnless({ name, holds, message }: CompiledPrecondition): Block {
  return [
    ...holds.prelude,
    ...when(
      code`${holds.test} is not true`,
      code`acta_result.refused := ${quote(name)};`,
      code`acta_result.message := ${message};`,
      code`return acta_result;`,
    ),
  ]
}

/** The handler never fires. It makes the block a subtransaction, at whose end PostgreSQL allows writes again. */
export function readOnlyBlock(body: Block): Block {
  return [
    code`begin`,
    { indented: [code`set local transaction_read_only = on;`, ...body] },
    code`exception when sqlstate 'AC999' then raise;`,
    code`end;`,
  ]
}
