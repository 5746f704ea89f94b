import type { Program } from '../language/program.ts'
import { type Block, type Code, code, quote, when } from './code.ts'
import { at, type CompiledCondition, type Compiler } from './compiler.ts'

export interface CompiledPrecondition {
  name: string
  holds: CompiledCondition
  message: Code
  /** Null where SQL computes it. */
  fixedMessage: string | null
}

export async function compilePreconditions(program: Program, compiler: Compiler): Promise<CompiledPrecondition[]> {
  const compiled: CompiledPrecondition[] = []
  for (const { name, holds, message } of program.preconditions) {
    const fallback = `The precondition "${name}" does not hold.`
    compiled.push({
      name,
      holds: await at(`precondition "${name}"`, () => compiler.condition(holds)),
      message: await at(`precondition "${name}", message`, () => compiler.text(message, fallback)),
      fixedMessage: message === undefined ? fallback : typeof message === 'string' ? message : null,
    })
  }
  return compiled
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
