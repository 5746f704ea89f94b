import { execSync, spawnSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { packageRoot } from '../../src/base/package-root.ts'
import { makeProject } from '../dev/support.ts'
import { createTestDatabase } from '../support/database.ts'
import { runActa, spawnActa } from '../support/processes.ts'

test('a new project type-checks, and acta dev serves it', async () => {
  const dir = join(makeProject({}), 'new', 'project')
  expect((await runActa(['init', dir], {})).code).toBe(0)
  const checked = spawnSync(join(packageRoot, 'node_modules/.bin/tsc'), { cwd: dir, encoding: 'utf8' })
  expect(checked).toMatchObject({ stdout: '', status: 0 })

  const db = await createTestDatabase({ migrated: false })
  const dev = spawnActa(['dev', dir], { DATABASE_URL: db.url, PORT: '0' })
  onTestFinished(() => dev.stop().then(db.drop))
  await expect.poll(() => dev.lines.join('\n'), { timeout: 45_000 }).toMatch(/^curl /m)
  const answer = execSync(dev.lines.find((line) => line.startsWith('curl ')))
  expect(JSON.parse(answer)).toMatchObject({ status: 'success', output: { balance: 990 } })
})

test('nothing is overwritten, and no sample is added to a schema of your own', async () => {
  const files = { 'schema.sql': 'mine', 'tsconfig.json': '{}', '.gitignore': 'secret' }
  const dir = makeProject(files)
  expect((await runActa(['init', dir], {})).code).toBe(0)
  for (const [file, text] of Object.entries(files)) expect(readFileSync(join(dir, file), 'utf8')).toBe(text)
  expect(readdirSync(join(dir, 'actions'))).toEqual([])

  const refused = await runActa(['init', join(dir, 'schema.sql')], {})
  expect(refused).toEqual({ code: 1, lines: [expect.stringContaining('Cannot create a project')] })
})
