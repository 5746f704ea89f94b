import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { packageRoot } from '../../src/base/package-root.ts'
import { freePort } from '../../src/db/cluster/free-port.ts'
import { makeProject } from '../dev/support.ts'
import { createTestDatabase } from '../support/database.ts'

const page = readFileSync(join(packageRoot, 'docs/tutorial.md'), 'utf8')
const blocks = [...page.matchAll(/^```(\w+)\r?\n(.*?)^```/gms)].map(([, language, code]) => ({ language, code }))
const codeIn = (wanted) => blocks.filter(({ language }) => language === wanted).map(({ code }) => code)

/** A ts block is saved under the name in its first line. A json block shows what the block before it prints. */
function asShell({ language, code }, index) {
  if (language === 'ts') return `cat > ${code.match(/^\/\/ (\S+)/)[1]} <<'END'\n${code}END`
  if (language !== 'sh') return ''
  const commands = code.replace(/^export DATABASE_URL=.*/m, '')
  return blocks[index + 1]?.language === 'json' ? `echo '<answer>'\n${commands}echo '</answer>'` : commands
}

test('the tutorial runs as written, and gives the answers that it shows', { timeout: 180_000 }, async () => {
  const db = await createTestDatabase({ migrated: false })
  onTestFinished(db.drop)
  await db.query(codeIn('sql').join(''))
  const dir = makeProject({})
  symlinkSync(join(packageRoot, 'bin/acta.js'), join(dir, 'acta'))
  const script = blocks.map(asShell).join('\n')
  const PORT = String(await freePort('127.0.0.1', 0))
  const shell = spawn('bash', ['-ec', `${script}\nwait`], {
    cwd: dir,
    env: { PATH: `${dir}:${process.env.PATH}`, DATABASE_URL: db.url, PORT },
    detached: true,
  })
  // A failure part-way leaves the servers running, in the shell's process group.
  const endGroup = () => spawnSync('bash', ['-c', `kill -KILL -- -${shell.pid}`])
  shell.on('exit', endGroup)
  onTestFinished(() => void (shell.exitCode === null && endGroup()))
  const [output, errors, [code]] = await Promise.all([text(shell.stdout), text(shell.stderr), once(shell, 'exit')])
  expect(code, output + errors).toBe(0)

  const answers = [...output.matchAll(/<answer>(.*?)<\/answer>/gs)].map(([, answer]) => JSON.parse(answer))
  expect(answers, output).toMatchObject(codeIn('json').map((shown) => JSON.parse(shown)))
  expect(await db.query('select order_id::int, amount::float, made_by from refunds')).toEqual([
    { order_id: 1, amount: 30, made_by: 'support-bot' },
  ])
  const checked = spawnSync(join(packageRoot, 'node_modules/.bin/tsc'), { cwd: join(dir, 'shop'), encoding: 'utf8' })
  expect(checked).toMatchObject({ stdout: '', status: 0 })
})
