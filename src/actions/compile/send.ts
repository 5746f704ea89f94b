import type { SendStep } from '../language/program.ts'
import { type Block, type Code, code, quote } from './code.ts'
import type { Compiler } from './compiler.ts'
import { local } from './results.ts'
import { toJsonb } from './value.ts'

export async function compileSend(step: SendStep, compiler: Compiler): Promise<Block> {
  compiler.requireWrites()
  const { onReply = null, onFailure = null, context = {} } = step.options
  const json = async (given: unknown): Promise<Code> => toJsonb(await compiler.value(given))
  const payload = await json(step.payload)
  const handlers = onReply || onFailure ? await json({ on_reply: onReply, on_failure: onFailure, context }) : ['null']
  return [code`${local(step.variable, 'uuid')} := acta.send(${quote(step.destination)}, ${payload}, ${handlers});`]
}
