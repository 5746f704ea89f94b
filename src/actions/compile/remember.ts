import type { RememberStep } from '../language/program.ts'
import { type Block, code } from './code.ts'
import type { Compiler } from './compiler.ts'
import { local } from './results.ts'
import { toJsonb, type Value } from './value.ts'

const sharingRule = "other agents read this memory. Leave it out, or give the memory the visibility 'private'."

export async function compileRemember(step: RememberStep, compiler: Compiler): Promise<Block> {
  compiler.requireWrites()
  const { projectId, recordType, ...rest } = step.options
  const fields = Object.entries({ content: step.content, project_id: projectId, record_type: recordType, ...rest })
  const compile = (): Promise<Value> =>
    compiler.value(Object.fromEntries(fields.filter(([, value]) => value !== undefined)))
  const isPrivate = rest.visibility === undefined ? projectId === undefined : rest.visibility === 'private'
  const memory = await (isPrivate ? compile() : compiler.scope.withoutSensitive(sharingRule, compile))
  return [code`${local(step.variable, 'uuid')} := acta.remember(${toJsonb(memory)});`]
}
