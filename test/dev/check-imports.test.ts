import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { packageRoot } from '../../src/base/package-root.ts'
import { makeProject } from './support.ts'

function check(files: Record<string, string>) {
  const root = makeProject(files)
  const run = spawnSync('npm', ['run', '--silent', 'check:imports', '--', root], { cwd: packageRoot, encoding: 'utf8' })
  return { status: run.status, faults: run.stdout.replaceAll(`${root}/`, '').trim().split('\n').slice(0, -1).sort() }
}

test('passes imports that stay in a feature or point down', () => {
  expect(
    check({
      'cli/a.ts': `import '../http/a.ts'; process.env.PORT`,
      'db/cli/a.ts': `import '../../base/a.ts'; import '../b.ts'; import 'pg' // process.env`,
      'db/b.ts': `import './cli/a.ts'`,
    }),
  ).toEqual({ status: 0, faults: [] })
})

test('fails on every form of import that points up or sideways, and on reading the environment', () => {
  expect(
    check({
      'actions/a.ts': `\nimport type { A } from '../states/a.ts'`,
      'base/a.ts': `export * from '../db/a.ts'\nexport { a } from 'acta-server'`,
      'console/a.ts': `import '../base/a.ts'`,
      'db/a.ts': `process.env.A\nconst { env } = process\nimport { env as b } from 'node:process'`,
      'http/deep/a.ts': `await import('../../worker/a.ts')\ntype A = import('../../console/a.ts').A`,
      'novel/a.ts': '',
    }),
  ).toEqual({
    status: 1,
    faults: [
      `actions/a.ts:2: actions may not import states ('../states/a.ts')`,
      `base/a.ts:1: base may not import db ('../db/a.ts')`,
      `base/a.ts:2: base may not import index.ts ('acta-server')`,
      `console/a.ts:1: console may not import base ('../base/a.ts')`,
      'db/a.ts:1: only cli may read process.env',
      'db/a.ts:2: only cli may read process.env',
      'db/a.ts:3: only cli may read process.env',
      `http/deep/a.ts:1: http may not import worker ('../../worker/a.ts')`,
      `http/deep/a.ts:2: http may not import console ('../../console/a.ts')`,
      'novel/a.ts:1: give novel a row in check-imports.ts',
    ],
  })
})
