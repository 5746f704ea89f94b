import { truncateSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { useProject } from '../actions/deploy-support.ts'
import { runActa, spawnActa } from '../support/processes.ts'
import { cappedEnv, long, mib } from './support.ts'

const project = useProject('select')
// Each refusal comes before any request, so no server is needed.
const env = { ...cappedEnv, ACTA_URL: 'http://127.0.0.1:1', ACTA_KEY: 'unused' }
const fileOf = (text) => join(project.write({ 'calls.jsonl': text }), 'calls.jsonl')

test('call refuses standard input past 4 MiB before it ends', async () => {
  const acta = spawnActa(['call', 'deposit', '-'], env)
  acta.stdin.on('error', () => {}).write(long(4 * mib + 1))
  expect(await acta.exited).toBe(2)
  expect(acta.lines).toEqual([expect.stringContaining('4 MiB')])
})

test('call refuses a file of over a million lines', async () => {
  expect(await runActa(['call', '--file', fileOf('{}\n'.repeat(1_000_001))], env)).toEqual({
    code: 2,
    lines: [expect.stringContaining('over 1000000 lines')],
  })
})

test('call refuses a line that is larger than its heap', async () => {
  const file = fileOf('')
  truncateSync(file, 200 * mib)
  expect(await runActa(['call', '--file', file], env)).toEqual({
    code: 2,
    lines: expect.arrayContaining([expect.stringMatching(/^line 1: .*over 4190000 bytes/)]),
  })
})

const multiplying = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`)
const merging = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} { <<: [*a${n}, *a${n}, *a${n}] }`)

test.each([
  ['aliases that multiply', ['a0: &a0 [x]', ...multiplying].join('\n'), /alias/i],
  ['merges that multiply', ['a0: &a0 { x: 1 }', ...merging].join('\n'), /alias/i],
  ['deep nesting', `a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /nested too deeply/i],
])('deploy refuses YAML with %s, and names the file', async (_, text, cause) => {
  const dir = project.write({ 'actions/a.yaml': text })
  const acta = spawnActa(['deploy', dir], { ...cappedEnv, DATABASE_URL: project.db.url })
  expect(await acta.exited).toBe(1)
  expect(acta.lines.join(' ').split('a.yaml:1')[1]).toMatch(cause)
})
