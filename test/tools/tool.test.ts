import { Ajv2020 } from 'ajv/dist/2020.js'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { toStoredSchema } from '../../src/actions/schema/to-json-schema.ts'
import { ExactNumber } from '../../src/client/json.ts'
import { wordExecution, wordRefusal } from '../../src/client/tool-result.ts'
import { actionTool } from '../../src/tools/tool.ts'

const toolFor = (input, output = z.null(), contract = {}) =>
  actionTool({
    name: 'a',
    version: 1,
    action_id: 1,
    timeout_ms: 1,
    description: 'A.',
    read_only: false,
    input_schema: toStoredSchema(input, 'input'),
    output_schema: toStoredSchema(output, 'output'),
    contract: { preconditions: [], state: null, order_key: null, idempotency: null, ...contract },
  })
const fits = (schema, value) => new Ajv2020({ strict: false }).validate(schema, value)
const tree = z.object({
  n: z.int(),
  get children() {
    return z.array(tree)
  },
})
const nested = (n) => ({ n: 1, children: [{ n, children: [] }] })

test.each([
  [tree, nested(2), nested('two')],
  [z.array(tree), [nested(2)], [nested('two')]],
  [z.union([z.string(), z.int()]), 'a', true],
])('an output of any shape lies in an object, and keeps its meaning (%#)', (output, good, bad) => {
  const { inputSchema, outputSchema } = toolFor(tree, output)
  expect([inputSchema.type, outputSchema?.type]).toEqual(['object', 'object'])
  expect([nested(2), nested('two')].map((input) => fits(inputSchema, input))).toEqual([true, false])
  outputSchema.properties.output.anyOf.pop()
  expect([good, bad].map((output) => fits(outputSchema, { execution_id: 'e', status: 'success', output }))).toEqual([
    true,
    false,
  ])
})

test('a tuple has items, and keeps its length', () => {
  const { inputSchema } = toolFor(z.object({ pair: z.tuple([z.int(), z.string()]) }))
  expect(inputSchema).toHaveProperty('properties.pair.items', {})
  expect(
    [
      [1, 'a'],
      [1, 'a', 2],
    ].map((pair) => fits(inputSchema, { pair })),
  ).toEqual([true, false])
})

test('a write is idempotent only with a derived key', () => {
  expect(toolFor(tree).annotations).toEqual({
    readOnlyHint: false,
    destructiveHint: true,
    idempotentHint: false,
    openWorldHint: true,
  })
  expect(toolFor(tree, tree, { idempotency: [{ path: ['n'] }] }).annotations.idempotentHint).toBe(true)
})

test.each([
  [z.object({ id: z.int() }), true],
  [z.object({ id: z.int().optional() }), false],
  [z.object({ id: z.int().nullable() }), false],
  [z.object({ id: z.unknown() }), false],
  [z.object({ id: z.int() }).optional(), false],
  [z.object({ id: z.int() }).nullable(), false],
])('a write is idempotent only if no call can leave its key out (%#)', (to, expected) => {
  const idempotency = [{ path: ['note'] }, { path: ['to', 'id'] }]
  const tool = toolFor(z.object({ note: z.string().optional(), to }), tree, { idempotency })
  expect(tool.annotations.idempotentHint).toBe(expected)
})

test.each(['unavailable', 'internal_error'])('%s tells a model not to call again', (code) => {
  expect(wordRefusal({ code, message: 'Try again.', retry_after: 1 }).text).toMatch(
    /OUTCOME UNKNOWN.*do not call it again/,
  )
})

test('a long number keeps its digits in the text', () => {
  const output = { n: new ExactNumber('9007199254740993') }
  expect(wordExecution({ execution_id: 'e', action: 'a', status: 'success', error: null, output }).text).toContain(
    '{"n":9007199254740993}',
  )
})
