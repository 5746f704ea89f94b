import { expect, test } from 'vitest'
import { spawnActa } from '../support/processes.ts'

test('an older Node is told which one Acta needs', async () => {
  const pretend = "data:text/javascript,Object.defineProperty(process.versions, 'node', { value: '24.1.0' })"
  const { exited, lines } = spawnActa(['--version'], {}, ['--import', pretend])
  expect(await exited).toBe(1)
  expect(lines).toEqual(['Acta needs Node 26 or later, and this is Node 24.1.0.'])
})
