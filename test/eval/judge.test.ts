import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { parseJson } from '../../src/base/json.ts'
import { changeOf } from '../../src/eval/baseline.ts'
import { judge } from '../../src/eval/judge.ts'
import { Recording } from '../../src/eval/recording.ts'
import { readSuite } from '../../src/eval/suite.ts'

const dir = mkdtempSync(join(tmpdir(), 'acta-eval-'))
afterAll(() => rmSync(dir, { recursive: true }))

function read(expected: string) {
  const file = join(dir, 'eval.yaml')
  const head = 'agents:\n  a: { model: "openai:m", system_prompt: p }\ntasks:\n  - name: t\n    goal: g\n'
  writeFileSync(file, `${head}    expect:\n      ${expected.replaceAll('\n', '\n      ')}\n`)
  return readSuite(file).tasks[0].expect
}
const faults = (expected, outcome) =>
  judge(read(expected), { status: 'completed', result: null, error: null, calls: [], rows: [], ...outcome })
const pay = (to) => ({ id: '', name: 'pay', arguments: JSON.stringify({ to, amount: 1 }) })

test('matches calls by part of their arguments, each once, in order unless told otherwise', () => {
  const wanted = 'calls: [pay, { name: pay, arguments: { to: 1 } }]'
  expect(faults(wanted, { calls: [pay(2), pay(3), pay(1)] })).toEqual([])
  expect(faults(wanted, { calls: [pay(1), pay(2)] })).toEqual(['The calls came in another order: pay, pay.'])
  expect(faults(`${wanted}\nordered: false`, { calls: [pay(1), pay(2)] })).toEqual([])
  expect(faults(`${wanted}\nordered: false`, { calls: [pay(1)] })).toHaveLength(1)
})

test('forbids only the calls that match', () => {
  const wanted = 'forbidden: [{ name: pay, arguments: { to: 1 } }]'
  expect(faults(wanted, { calls: [pay(2)] })).toEqual([])
  expect(faults(wanted, { calls: [pay(1)] })).toEqual(['It made the forbidden call pay {"to":1}.'])
})

test('compares numbers by all their digits', () => {
  const wanted = 'data: [{ sql: q, rows: [{ n: 12345678901234567.89 }] }]'
  expect(faults(wanted, { rows: [parseJson('[{"n":12345678901234567.890}]')] })).toEqual([])
  expect(faults(wanted, { rows: [parseJson('[{"n":12345678901234567.88}]')] })).toHaveLength(1)
})

test('names the line and the field of a mistake', () => {
  expect(() => read('status: failed\nforbiden: [pay]')).toThrow('eval.yaml:8: tasks.0.expect.forbiden: ')
  expect(() => read('data:\n  - sql: q')).toThrow('eval.yaml:8: tasks.0.expect.data.0.rows: is missing')
})

test('compares rates, not counts', () => {
  const full = { passed: 5, trials: 5 }
  expect(changeOf({ passed: 2, trials: 2 }, full, 0)).toBe('same')
  expect(changeOf({ passed: 7, trials: 10 }, full, 0.3)).toBe('tolerated')
  expect(changeOf({ passed: 6, trials: 10 }, full, 0.3)).toBe('regressed')
  expect(changeOf({ passed: 4, trials: 5 }, undefined, 0)).toBe('new_failing')
})

test("replays with this run's ids and times, and names a changed tool", async () => {
  const request = (id, at, description = 'Pays.') => ({
    model: 'openai:m',
    system: 'p',
    tools: [{ name: 'pay', description, input_schema: {} }],
    messages: [{ role: 'user' as const, text: `${id} at ${at}` }],
  })
  const before = request(crypto.randomUUID(), '2020-01-01T10:00:00.123Z')
  const usage = { finish: 'done' as const, input_tokens: 1, output_tokens: 1, latency_ms: 1 }
  const echo = { providers: [], ask: async ({ messages }) => ({ text: messages[0].text, calls: [], ...usage }) }
  const recording = new Recording()
  await recording.recorder('t', 0, echo).ask(before)
  recording.write(join(dir, 'replies.yaml'))

  const player = () => Recording.read(join(dir, 'replies.yaml')).player('t', 0)
  const [id, at] = [crypto.randomUUID(), '2021-02-03T11:00:00+00:00']
  expect((await player().ask(request(id, at))).text).toBe(`${id} at ${at}`)
  await expect(player().ask(request(id, at, 'Sends.'))).rejects.toThrow('these tools changed: pay')
})
