import { execSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { packageRoot } from '../../src/base/package-root.ts'
import { freePort } from '../../src/db/cluster/free-port.ts'
import { createTestDatabase } from '../support/database.ts'
import { canRunCluster, makeProject } from './support.ts'

const clusterTest = test.runIf(await canRunCluster())
const patiently = { timeout: 30_000 }
const awkwardText = `it's "$HOME" \`id\` \\ !é`
const schema = 'create table notes (id serial primary key, body text not null)'

const action = (name: string, input: string, table = 'notes') => `
  import { defineAction, sql, z } from 'acta-server'
  export default defineAction({
    name: '${name}',
    description: 'Add a note.',
    input: ${input},
    effect: ({ input, step }) => step.one(sql\`insert into ${table} (body) values (\${input.body}) returning id, body\`),
  })`
const plainInput = 'z.object({ body: z.string().min(12), copies: z.int().min(5) })'
const exampleInput = `z.object({ body: z.string() }).meta({ examples: [{ body: ${JSON.stringify(awkwardText)} }] })`

function startDev(dir: string, env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [join(packageRoot, 'bin/acta.js'), 'dev', dir], {
    env: { ...process.env, DATABASE_URL: '', PORT: '0', ...env },
    detached: true,
  })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text
    })
  }
  const exited = once(child, 'close').then(([code]) => code)
  onTestFinished(async () => {
    child.kill()
    await exited
  })
  async function shows(pattern: RegExp) {
    await expect.poll(() => output, patiently).toMatch(pattern)
    return output.match(pattern)?.[1] as string
  }
  return {
    child,
    exited,
    shows,
    runCurl: async () => JSON.parse(execSync(await shows(/^(curl .*)\n/m), { encoding: 'utf8' })),
  }
}

/** Throws while anything listens on the URL's port. */
const portIsFree = (url: string) => freePort('127.0.0.1', Number(new URL(url).port))

clusterTest('prints a working curl, stops everything on Ctrl-C, and keeps its data and key', async () => {
  const dir = makeProject({
    'schema.sql': schema,
    'actions/a.ts': action('a-plain', plainInput),
    'actions/b.ts': action('b-with-example', exampleInput),
  })
  const first = startDev(dir)
  expect(await first.runCurl()).toMatchObject({ status: 'success', output: { id: 1, body: awkwardText } })
  const key = await first.shows(/Key +(\S+)/)
  expect((await fetch(await first.shows(/Docs +(\S+)/))).status).toBe(200)
  expect(statSync(join(dir, '.acta/key')).mode & 0o777).toBe(0o600)

  process.kill(-(first.child.pid as number), 'SIGINT')
  expect(await first.exited).toBe(0)
  await portIsFree(await first.shows(/API +(\S+)/))
  await portIsFree(readFileSync(join(dir, '.acta/database-url'), 'utf8'))
  expect(existsSync(join(dir, '.acta/postgres/server/data/postmaster.pid'))).toBe(false)

  const second = startDev(dir)
  expect(await second.runCurl()).toMatchObject({ status: 'success', output: { id: 2 } })
  expect(await second.shows(/Key +(\S+)/)).toBe(key)
})

clusterTest('deploys on save, carries on after an error, and removes a deleted action', async () => {
  const dir = makeProject({ 'schema.sql': schema, 'actions/a.ts': action('first', plainInput) })
  const dev = startDev(dir)
  const [url, key] = [await dev.shows(/API +(\S+)/), await dev.shows(/Key +(\S+)/)]
  async function deployed() {
    const response = await fetch(`${url}/actions`, { headers: { authorization: `Bearer ${key}` } })
    return (await response.json()).items.map(({ name }) => name)
  }
  writeFileSync(join(dir, 'actions/b.ts'), action('second', plainInput, 'no_such_table'))
  await dev.shows(/no_such_table[\s\S]*Nothing was deployed/)
  expect(await dev.runCurl()).toMatchObject({ status: 'success' })

  writeFileSync(join(dir, 'actions/b.ts'), action('second', plainInput))
  await expect.poll(deployed, patiently).toEqual(['first', 'second'])
  rmSync(join(dir, 'actions/a.ts'))
  await expect.poll(deployed, patiently).toEqual(['second'])
})

test('uses DATABASE_URL, and leaves no server behind when it is killed', async () => {
  const db = await createTestDatabase({ migrated: false })
  onTestFinished(db.drop)
  const dir = makeProject({ 'schema.sql': schema, 'actions/a.ts': action('note', exampleInput) })
  const dev = startDev(dir, { DATABASE_URL: db.url })
  await dev.runCurl()
  expect(await db.query('select body from notes')).toEqual([{ body: awkwardText }])
  expect(existsSync(join(dir, '.acta/postgres'))).toBe(false)

  dev.child.kill('SIGKILL')
  // The API and the worker share its standard error, which closes only when they have ended too.
  await dev.exited
  await portIsFree(await dev.shows(/API +(\S+)/))
})

clusterTest('stops its database when schema.sql fails', async () => {
  const dir = makeProject({ 'schema.sql': `${schema};\nselect nope`, 'actions/a.ts': action('note', plainInput) })
  const dev = startDev(dir)
  expect(await dev.exited).toBe(1)
  await dev.shows(/schema\.sql:2: column "nope" does not exist/)
  await portIsFree(readFileSync(join(dir, '.acta/database-url'), 'utf8'))
})

test('names a port in use and a folder with no actions, and creates nothing', async () => {
  const taken = createServer().listen(0, '127.0.0.1')
  await once(taken, 'listening')
  onTestFinished(() => void taken.close())
  const dir = makeProject({ 'actions/a.ts': action('note', plainInput) })
  const busy = startDev(dir, { PORT: String(taken.address().port) })
  const misplaced = startDev(join(dir, 'actions'))
  expect([await busy.exited, await misplaced.exited]).toEqual([1, 1])
  await busy.shows(/^Port \d+ is already in use.*set PORT\.\n$/)
  await misplaced.shows(/^There is no folder .*actions\/actions\./)
  expect(existsSync(join(dir, '.acta'))).toBe(false)
})
