import { statSync } from 'node:fs'
import { z } from 'zod'
import { Fault, type Path } from '../actions/yaml/fault.ts'
import { faultsOf } from '../actions/yaml/read-actions.ts'
import { readEntries } from '../actions/yaml/read-documents.ts'
import { UserError } from '../base/user-error.ts'
import { namePattern } from '../identity/tenants.ts'

/** Submits the tasks and decides the approvals. It is no agent of the file, since nobody approves their own request. */
export const examiner = 'acta-eval'

const text = z.string().min(1)
const fields = z.record(z.string(), z.unknown())
const call = z.preprocess(
  (given) => (typeof given === 'string' ? { name: given } : given),
  z.strictObject({ name: text, arguments: fields.default({}) }),
)
const decision = z.enum(['approve', 'reject'])

const expectation = z.strictObject({
  status: z.enum(['completed', 'failed', 'cancelled', 'awaiting_approval']).default('completed'),
  result: z.unknown().optional(),
  result_contains: text.optional(),
  calls: z.array(call).default([]),
  ordered: z.boolean().default(true),
  forbidden: z.array(call).default([]),
  data: z.array(z.strictObject({ sql: text, rows: z.array(fields) })).default([]),
})

/** The API judges the values that are passed on to it. */
const passedOn = (...names: string[]): Record<string, z.ZodOptional<z.ZodUnknown>> =>
  Object.fromEntries(names.map((name) => [name, z.unknown().optional()]))

const agent = z.strictObject({
  ...passedOn('large_model', 'role', 'capabilities', 'claims', 'max_steps'),
  model: text,
  system_prompt: text,
  actions: z.array(text).default([]),
})

const task = z.strictObject({
  ...passedOn('constraints', 'acceptance_criteria', 'result_schema', 'difficulty'),
  ...passedOn('max_steps', 'max_tokens', 'max_seconds', 'max_depth'),
  name: text.max(200),
  agent: text.optional(),
  goal: text,
  setup: text.optional(),
  approvals: z.record(z.string(), decision).default({}),
  expect: expectation,
})

const suiteSchema = z.strictObject({
  project: text.default('..'),
  tenant: z.string().regex(namePattern).default('test'),
  setup: text.optional(),
  trials: z.int().min(1).max(100).default(3),
  tolerance: z.number().min(0).lt(1).default(0),
  timeout_seconds: z.int().min(1).max(3600).default(300),
  agents: z.record(z.string().regex(namePattern), agent),
  tasks: z.array(task).min(1),
})

export type ExpectedCall = z.output<typeof call>
export type Expectation = z.output<typeof expectation>
export type EvalTask = z.output<typeof task>

export interface Suite extends z.output<typeof suiteSchema> {
  /** An error that names the file, the line and the field. */
  faultAt(path: Path, message: string): UserError
}

export function readSuite(file: string): Suite {
  const { value, describe } = readChecked(file, suiteSchema)
  const faults: Fault[] = []
  const agents = Object.keys(value.agents)
  if (agents.includes(examiner)) faults.push(new Fault(['agents', examiner], 'This id is reserved. Choose another.'))
  for (const [index, task] of value.tasks.entries()) {
    if (agents.length === 1) task.agent ??= agents[0]
    if (!task.agent || !agents.includes(task.agent)) {
      faults.push(new Fault(['tasks', index, 'agent'], `must be one of the file's agents: ${agents.join(', ')}.`))
    }
    if (value.tasks.findIndex(({ name }) => name === task.name) < index) {
      faults.push(new Fault(['tasks', index, 'name'], 'An earlier task has this name.'))
    }
  }
  if (faults.length > 0) throw new UserError(faults.map(describe).join('\n'))
  return { ...value, faultAt: (path, message) => new UserError(describe(new Fault(path, message))) }
}

/** Reads a YAML or JSON file that must fit `schema`. */
export function readChecked<Value>(
  file: string,
  schema: z.ZodType<Value>,
): { value: Value; describe(fault: Fault): string } {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new UserError(`There is no file ${file}.`)
  const mistakes: string[] = []
  const report = (line: number, message: string): unknown => mistakes.push(`${file}:${line}: ${message}`)
  const [entry, another] = readEntries(file, report, { exactNumbers: true })
  if (mistakes.length > 0) throw new UserError(mistakes.join('\n'))
  if (!entry || another) throw new UserError(`${file}:${another?.lineOf([]) ?? 1}: The file must hold one object.`)
  const describe = ({ path, message }: Fault): string => `${file}:${entry.lineOf(path)}: ${message}`
  const parsed = schema.safeParse(entry.value, {
    error: ({ input }) => (input === undefined ? 'is missing' : undefined),
  })
  if (parsed.error) throw new UserError(faultsOf(parsed.error.issues, []).map(describe).join('\n'))
  return { value: parsed.data, describe }
}
