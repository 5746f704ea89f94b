import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Ajv } from 'ajv'
import { expect, onTestFinished, test, vi } from 'vitest'
import { parse } from 'yaml'
import { createInputCheck } from '../../src/actions/schema/check-input.ts'
import { editorSchema } from '../../src/actions/yaml/document-schema.ts'
import { packageRoot } from '../../src/base/package-root.ts'
import { watchProject } from '../../src/cli/dev/watch-project.ts'
import { header, useProject } from '../actions/deploy-support.ts'

const project = useProject(`
  create table accounts (id bigint primary key, balance numeric not null);
  insert into accounts values (1, 100)`)

const deployYaml = (text) => project.deploy(project.write({ 'actions/a.yaml': text }))
const read = (path) => readFileSync(join(packageRoot, path), 'utf8')
/** `@{` stands for what would start a substitution in this file's own strings. */
const source = (text) => text.replaceAll('@{', '${').replaceAll('´', '`')

const yamlTwin = source(`
name: twin
description: Every part.
input:
  type: object
  required: [id, amount]
  properties:
    id: { type: integer }
    amount: { type: number, exclusiveMinimum: 0 }
    tags: { type: array, items: { enum: [a, b] }, default: [] }
output:
  type: object
  required: [balance]
  properties: { balance: { type: number } }
  additionalProperties: true
locks: select from accounts where id = @{input.id} for share
load:
  account: { one: 'select * from accounts where id = @{input.id}', code: unknown, message: None. }
  richer:
    many: select id from accounts where balance > @{loaded.account.balance}
reads: [accounts]
preconditions:
  covered:
    holds: "@{loaded.account.balance} >= @{input.amount}"
    message: Only @{loaded.account.balance} left.
approval: "@{input.amount} > 1000"
approvalExpiresMs: 5000
maxRows: 5
effect:
  steps:
    - name: row
      one: |
        update accounts set balance = balance - @{input.amount} -- a comment
        where id = @{input.id} returning *
    - name: low
      if: "@{steps.row.balance} < 10"
      then:
        steps:
          - { run: update accounts set balance = balance, allRows: true, scan: true }
          - { name: next, enqueue: twin, input: { id: '@{input.id}', amount: 1 }, delayMs: 50 }
        result: "@{steps.next}"
      else: { result: null }
  result:
    $spread: "@{steps.row}"
    more: ['@{steps.low}', '@{input.tags[0]}', '@{loaded.richer.length}', { $sql: now() }]
postconditions:
  positive: "@{output.balance} >= 0"
state: { key: 'account-{input.id}', from: [null, open], to: open, set: { last: '@{output.balance}' } }
rollback:
  preconditions: { unchanged: 'select balance = @{output.balance} from accounts where id = @{input.id}' }
  effect:
    - run: update accounts set balance = balance + @{input.amount} where id = @{input.id}
  state: { to: undone }
idempotency: [id]
retry: { maxAttempts: 2 }
`)

const typescriptTwin = source(`${header}export default defineAction({
  name: 'twin',
  description: 'Every part.',
  input: z.object({ id: z.int(), amount: z.number().positive(), tags: z.array(z.enum(['a', 'b'])).default([]) }),
  output: z.looseObject({ balance: z.number() }),
  locks: ({ input }) => sql´select from accounts where id = @{input.id} for share´,
  load: ({ input, query }) => {
    const account = query.one(sql´select * from accounts where id = @{input.id}´, { code: 'unknown', message: 'None.' })
    return { account, richer: query.many(sql´select id from accounts where balance > @{account.balance}´) }
  },
  reads: ['accounts'],
  preconditions: ({ input, loaded }) => ({
    covered: {
      holds: sql´@{loaded.account.balance} >= @{input.amount}´,
      message: sql´concat('Only ', @{loaded.account.balance}, ' left.')´,
    },
  }),
  approval: ({ input }) => sql´@{input.amount} > 1000´,
  approvalExpiresMs: 5000,
  maxRows: 5,
  effect: ({ input, loaded, step }) => {
    const row = step.one(sql´update accounts set balance = balance - @{input.amount} where id = @{input.id} returning *´)
    const low = step.if(sql´@{row.balance} < 10´, () => {
      step.run(sql´update accounts set balance = balance´, { allRows: true, scan: true })
      return step.enqueue('twin', { id: input.id, amount: 1 }, { delayMs: 50 })
    }, () => null)
    return { ...row, more: [low, input.tags[0], loaded.richer.length, sql´now()´] }
  },
  postconditions: ({ output }) => ({ positive: { holds: sql´@{output.balance} >= 0´ } }),
  state: { key: 'account-{input.id}', from: [null, 'open'], to: 'open', set: ({ output }) => ({ last: output.balance }) },
  rollback: {
    preconditions: ({ input, output }) => ({
      unchanged: { holds: sql´select balance = @{output.balance} from accounts where id = @{input.id}´ },
    }),
    effect: ({ input, step }) => step.run(sql´update accounts set balance = balance + @{input.amount} where id = @{input.id}´),
    state: { to: 'undone' },
  },
  idempotency: ['id'],
  retry: { maxAttempts: 2 },
})`)

test('an action and its TypeScript twin compile to the same version, however the file is saved', async () => {
  await project.deploy(project.write({ 'actions/a.ts': typescriptTwin }))
  const stored = await project.stored('twin')
  for (const text of [yamlTwin, `\ufeff# Saved on Windows${yamlTwin.replaceAll('\n', '\r\n')}`]) {
    await deployYaml(text)
    expect(await project.stored('twin')).toEqual(stored)
  }
})

test("the manual's example runs, and the editor schema is current and accepts it", async () => {
  const example = /```yaml\n(.*?)```/s.exec(read('docs/yaml.md'))[1]
  await deployYaml(example)
  expect((await project.call('withdraw', { account_id: 1, amount: 30 })).output).toEqual({ balance: 70 })
  expect((await project.call('withdraw', { account_id: 1, amount: 71 })).message).toBe('The balance is only 70.')

  const shipped = JSON.parse(read('schemas/action.schema.json'))
  expect(shipped, 'Run `npm run schema`.').toEqual(editorSchema())
  const accepts = new Ajv({ strict: false }).compile(shipped)
  const documents = [parse(example), [parse(yamlTwin)], { ...parse(example), efect: [] }]
  expect(documents.map((document) => accepts(document))).toEqual([true, true, false])
})

const head = 'name: a\ndescription: A test.\n'
const plain = `${head}input: { type: object, properties: { id: { type: integer } } }\n`
const withField = (schema) => `${head}effect: []\ninput:\n  type: object\n  properties:\n    x: ${schema}\n`

test('reads lists, several documents, anchors and .yml', async () => {
  const text = source(`
- &base
  name: first
  description: no
  input: { type: object }
  effect: { result: { day: 2025-01-31, big: { $sql: '9007199254740993::text' }, text: '\\@{kept}' } }
- { <<: *base, name: second }
---
${plain}effect: []
---
`)
  const { actions } = await project.deploy(project.write({ 'actions/a.yml': text }))
  expect(actions.map(({ name }) => name)).toEqual(['first', 'second', 'a'])
  expect((await project.call('second')).output).toEqual({
    day: '2025-01-31',
    big: '9007199254740993',
    text: source('@{kept}'),
  })
})

test.each([
  ['{ type: string, minLength: 2, pattern: ^a }', 'ab', ['a', 'ba']],
  ['{ type: string, format: date-time }', '2025-01-01T00:00:00+02:00', ['2025-01-01']],
  ["{ type: [integer, 'null'], maximum: 4, multipleOf: 2 }", null, [6, 3]],
  ['{ type: array, items: { const: 1 }, maxItems: 1 }', [1], [[2], [1, 1]]],
  ['{ type: object, additionalProperties: { type: boolean } }', { a: true }, [{ a: 1 }]],
  ['{ oneOf: [{ type: integer }, { type: number }] }', 1.5, [1]],
  ["{ $ref: '#/$defs/n' }\n  $defs: { n: { type: array, items: { $ref: '#/$defs/n' } } }", [[]], [[[1]]]],
])('enforces %s', async (schema, good, bad) => {
  await deployYaml(withField(schema))
  const check = createInputCheck((await project.stored('a')).input_schema)
  expect(check({ x: good })).toEqual({ x: good })
  for (const x of bad) expect(() => check({ x })).toThrow()
})

test.each([
  ['# Empty', 1, 'holds no action'],
  [`${plain}effect: []\npreconditions: [select true]`, 5, 'a mapping of names to conditions'],
  [`${plain}efect: []`, 4, 'Did you mean "effect"'],
  [`${plain}effect: []\neffect: []`, 5, 'unique'],
  [`${plain}effect:\n  - { run: select @{input.id} }`, 5, 'in quotes'],
  [`${plain}effect:\n  - run: select '{}'::jsonb #>> '{a}'`, 5, 'as a comment'],
  [`${plain}effect:\n  - run: !env SQL`, 5, 'tag'],
  [`${plain}effect: &loop\n  - then: *loop`, 5, 'inside itself'],
  [`${plain}effect:\n  - run: select 1\n    one: select 2`, 6, 'cannot stand beside'],
  [`${plain}effect:\n  - if: true\n    then:\n      - runn: select 1`, 7, 'Did you mean "run"'],
  [`${plain}effect:\n  - run: select @{input.di}`, 5, 'Did you mean "id"'],
  [`${plain}effect:\n  - run: select @{input.id + 1}`, 5, 'Compute in SQL'],
  [`${plain}effect:\n  - run: select @{steps.constructor}`, 5, 'there is no "constructor"'],
  [`${plain}effect:\n  - run: select 1\n  - run: select '%@{input.id}%'`, 6, 'inside SQL quotes'],
  [`${plain}effect:\n  - run: select $$@{input.id}$$`, 5, 'inside SQL quotes'],
  [`${plain}effect:\n  - if: true\n    then: [run: select 1]\n    else:\n      - run: select nope`, 8, '"nope"'],
  [`${plain}effect:\n  steps: []\n  result: { $sql: nope }`, 6, '"nope"'],
  [`${plain}effect:\n  result: 9007199254740993`, 5, 'would be read as 9007199254740992'],
  [`${plain}effect:\n  result: 01234`, 5, 'would be read as 1234'],
  [`${plain}effect: []\nlocks:\n  - select 1\n  - select nope`, 7, '"nope"'],
  [`${plain}effect: []\nload:\n  a: { one: select 1 as a }\n  b: { one: select nope }`, 7, '"nope"'],
  [`${plain}effect: []\npreconditions:\n  a: true\n  b:\n    message: No.\n    holds: nope`, 9, '"nope"'],
  [`${plain}effect: []\npostconditions:\n  a: true\n  b: nope`, 7, '"nope"'],
  [`${plain}effect: []\napproval: nope`, 5, '"nope"'],
  [`${plain}effect: []\nrollback:\n  - run: select 1\n  - run: select nope`, 7, '"nope"'],
  [`${plain}effect: []\nrollback:\n  preconditions:\n    a: true\n    b: nope\n  effect: [run: select 1]`, 8, '"nope"'],
  [`${plain}state:\n  to: open\n  key: a-{input.nope}`, 6, 'nope'],
  [`${plain}effect: []\n---\n- name: b\n  description: B.\n  input: { type: object }`, 6, 'does nothing'],
  [withField('{ type: array, uniqueItems: true }'), 7, 'uniqueItems'],
  [withField('{ type: integer, maxLength: 3 }'), 7, 'no effect'],
  [withField('{ type: string, format: colour }'), 7, 'format'],
  [withField('{ type: [string, null] }'), 7, 'in quotes'],
  [withField('{ type: string, enum: [1] }'), 7, 'does not fit'],
  [withField('{ type: integer, default: x }'), 7, 'does not fit'],
  [withField('{ type: object, required: [y] }'), 7, 'no property'],
  [withField('{ type: number, maximum: 0.12345678901234567891 }'), 7, 'would be read as'],
  [Buffer.from(`${plain}# café`, 'latin1'), 4, 'UTF-8'],
])('refuses mistake %# at its line', async (text, line, message) => {
  const error = await deployYaml(typeof text === 'string' ? source(text) : text).catch((error) => error)
  expect(error.message).toMatch(new RegExp(`a\\.yaml:${line}\\b`))
  expect(error.message).toContain(message)
})

test('saving a YAML file makes acta dev deploy', async () => {
  const dir = project.write({ 'actions/a.yaml': '' })
  const onChange = vi.fn(async () => {})
  const watcher = await watchProject(dir, onChange)
  onTestFinished(() => watcher.close())
  writeFileSync(join(dir, 'actions/a.yaml'), plain)
  await expect.poll(() => onChange.mock.calls.length, { timeout: 20_000 }).toBeGreaterThan(0)
})
