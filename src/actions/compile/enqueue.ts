import { sql } from 'kysely'
import type { EnqueueStep } from '../language/program.ts'
import { type Block, type Code, code, quote } from './code.ts'
import type { Compiler } from './compiler.ts'
import { local } from './results.ts'
import { toJsonb } from './value.ts'

export async function compileEnqueue(step: EnqueueStep, compiler: Compiler): Promise<Block> {
  compiler.requireWrites()
  const { runAt, delayMs, priority, idempotencyKey } = step.options
  const typed = async (given: unknown, type: string): Promise<Code> =>
    (await compiler.value(sql`(${given ?? null})::${sql.raw(type)}`)).sql
  const due = delayMs === undefined ? runAt : sql`clock_timestamp() + ${delayMs} * interval '1 ms'`
  return [
    code`${local(step.variable, 'uuid')} := acta.enqueue(${quote(step.action)}, ${toJsonb(await compiler.value(step.input))},
      run_at => ${await typed(due, 'timestamptz')}, priority => ${await typed(priority, 'integer')},
      idempotency_key => ${await typed(idempotencyKey, 'text')});`,
  ]
}
