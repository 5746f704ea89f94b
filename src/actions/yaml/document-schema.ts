import { z } from 'zod'
import { memoryKinds, recordTypes, visibilities } from '../../base/memory-terms.ts'
import { definitionSchema, parts } from '../language/definition.ts'
import { dataSchema } from './data-schema.ts'

const name = z.string().regex(/^[A-Za-z_]\w*$/, 'must be letters, digits and _, and not start with a digit')
const statement = z.string().regex(/\S/, 'must be SQL')
const condition = z.union([statement, z.boolean()]).describe('A boolean expression, or a query of one boolean column.')
const value = z.unknown().describe('A constant, a reference, text with references, { $sql: … }, or a nesting of them.')
const message = z.union([z.string(), parts({ $sql: statement })])

const queryParts = {
  one: statement.describe('A statement that must give exactly one row.'),
  maybe: statement.describe('A statement that gives at most one row.'),
  many: statement.describe('A statement whose rows become a list.'),
  code: z.string().describe('The error code, if one or maybe gets the wrong number of rows.'),
  message,
}

const stepParts = {
  name: name.describe('Later steps and the result read this step as steps.NAME.'),
  run: statement.describe('A statement whose rows are not needed.'),
  ...queryParts,
  allRows: z.boolean().describe('Allows an UPDATE or DELETE with no WHERE.'),
  scan: z.boolean().describe('Allows an UPDATE or DELETE that scans a large table.'),
  if: condition,
  enqueue: z.string().describe('The action to queue as a follow-up.'),
  input: value,
  runAt: value,
  delayMs: value,
  priority: value,
  idempotencyKey: value,
  send: z.string().describe('The destination to send a message to.'),
  payload: value,
  onReply: z.string().describe('The action to run once the message is delivered.'),
  onFailure: z.string().describe('The action to run if the message becomes a dead letter.'),
  context: value,
  remember: value,
  projectId: value,
  visibility: z.enum(visibilities),
  kind: z.enum(memoryKinds),
  recordType: z.enum(recordTypes),
  importance: value,
  source: value,
  metadata: value,
}

export interface StepDocument extends Partial<z.infer<z.ZodObject<typeof stepParts>>> {
  then?: BlockDocument
  else?: BlockDocument
}
export type BlockDocument = StepDocument[] | { steps?: StepDocument[]; result?: unknown }

const branch = z.lazy(() => block)
// biome-ignore lint/suspicious/noThenProperty: a keyword of the file format, and never a function
const step = parts({ ...stepParts, then: branch, else: branch })
  .partial()
  .meta({ id: 'Step' })
const steps = z.array(step)
const block: z.ZodType<BlockDocument, BlockDocument> = z
  .union([steps, parts({ steps, result: value }).partial()])
  .meta({ id: 'Block', description: 'A list of steps, or { steps, result }.' })

const conditions = z
  .record(z.string(), z.union([condition, parts({ holds: condition, message: message.optional() })]), {
    error: 'must be a mapping of names to conditions, as in covered: { holds: SQL, message: TEXT }.',
  })
  .meta({ id: 'Conditions', description: 'Named conditions, checked in order.' })

const stepName = z.string().min(1).nullable()
const stateChange = parts({
  from: z.union([stepName, z.array(stepName)]).describe('The steps that the state may be at. null: it must be new.'),
  to: message,
  set: value,
}).partial()

const rollback = parts({ preconditions: conditions, effect: block, state: stateChange }).partial()

/** The parts that are plain data are the same as in TypeScript. */
export const actionDocument = parts({
  ...definitionSchema.shape,
  input: dataSchema,
  output: dataSchema.optional(),
  locks: z.union([statement, z.array(statement)]).optional(),
  load: z.record(name, parts(queryParts).partial()).optional(),
  preconditions: conditions.optional(),
  effect: block.optional(),
  postconditions: conditions.optional(),
  approval: condition.optional(),
  rollback: z.union([steps, rollback]).optional(),
  state: parts({ key: z.string().describe('Such as loan-{input.id}.'), ...stateChange.shape }).optional(),
}).meta({ id: 'Action' })

export type ActionDocument = z.input<typeof actionDocument>
export type ConditionsDocument = z.input<typeof conditions>
export type StateDocument = z.input<typeof stateChange>

/** The contents of `schemas/action.schema.json`. Draft 7 is what YAML editors read. */
export function editorSchema(): object {
  const file = z.union([actionDocument, z.array(actionDocument)]).meta({ title: 'Acta actions' })
  return z.toJSONSchema(file, { io: 'input', target: 'draft-7' })
}
