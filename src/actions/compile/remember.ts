import type { RememberStep } from '../language/program.ts'
import { type Block, code } from './code.ts'
import type { Compiler } from './compiler.ts'
import { local } from './results.ts'
import { toJsonb } from './value.ts'

export async function compileRemember(step: RememberStep, compiler: Compiler): Promise<Block> {
  compiler.requireWrites()
  const { projectId, recordType, ...rest } = step.options
  const fields = Object.entries({ content: step.content, project_id: projectId, record_type: recordType, ...rest })
  const memory = await compiler.value(Object.fromEntries(fields.filter(([, value]) => value !== undefined)))
  return [code`${local(step.variable, 'uuid')} := acta.remember(${toJsonb(memory)});`]
}
