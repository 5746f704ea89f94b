import { mkdir, mkdtempDisposable, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { openBank } from '../support/bank.ts'
import { spawnActa } from '../support/processes.ts'

let bank
let folder
beforeAll(async () => {
  bank = await openBank()
  folder = await mkdtempDisposable(join(tmpdir(), 'acta-dev-folder-'))
  await mkdir(join(folder.path, '.acta'))
  await writeFile(join(folder.path, '.acta/database-url'), `${bank.url}\n`)
})
afterAll(async () => {
  await bank.close()
  await folder.remove()
})

async function runInFolder(command, env = {}) {
  const run = spawnActa(command.split(' '), env, [], ['sh', '-c', 'cd "$0" && exec "$@"', folder.path])
  return { code: await run.exited, text: run.lines.join('\n') }
}

test.each(['destinations list', 'export --tenant acme', 'keys list --tenant acme', 'retention list', 'verify'])(
  'acta %s finds the database of acta dev, and says so',
  async (command) => {
    expect(await runInFolder(command)).toEqual({ code: 0, text: expect.stringContaining('database of acta dev') })
  },
)

test('DATABASE_URL comes first', async () => {
  expect(await runInFolder('tenants list', { DATABASE_URL: `${bank.url}_missing` })).toEqual({
    code: 1,
    text: expect.stringContaining('does not exist'),
  })
})

test.each(['migrate', 'worker'])('acta %s never guesses its database', async (command) => {
  expect(await runInFolder(command)).toEqual({ code: 1, text: expect.stringMatching(/^DATABASE_URL is not set\. /) })
})
