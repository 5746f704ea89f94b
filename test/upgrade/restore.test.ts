import { execFile } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startCluster } from '../../src/db/cluster/start-cluster.ts'
import { undoList } from '../../src/db/throw-away-database.ts'
import { queryOnce } from '../chaos/servers.ts'
import { eventually } from '../support/bank.ts'
import { createClient } from '../support/client.ts'
import { startModels } from '../support/models.ts'
import { runActa, startService } from '../support/processes.ts'
import { startReceiver } from './receiver.ts'

const dumps = fileURLToPath(new URL('../fixtures/dumps', import.meta.url))
const versions = readdirSync(dumps).flatMap((file) => file.match(/.*(?=\.sql$)/) ?? [])

describe.each(versions)('the dump of %s, restored on another server under other names', (version) => {
  const { key, ids, answers } = JSON.parse(readFileSync(join(dumps, `${version}.json`), 'utf8'))
  const { onClose, close } = undoList()
  let url, beforeMigrating, client
  const acta = (...args) => runActa(args, { DATABASE_URL: url })
  const succeeds = async (...args) => expect(await acta(...args)).toEqual({ code: 0, lines: expect.anything() })
  async function start(command, env = {}) {
    const service = await startService(command, { DATABASE_URL: url, ...env })
    onClose(() => service.stop('SIGKILL'))
    return service
  }

  // The steps of docs/deployment.md, by an owner who is no superuser.
  beforeAll(async () => {
    const dir = await mkdtemp(join(tmpdir(), 'acta-restore-'))
    onClose(() => rm(dir, { recursive: true }))
    const server = await startCluster({ dir, major: Number(process.env.TEST_POSTGRES_MAJOR) || undefined })
    onClose(server.stop)
    await queryOnce(server.url, `create role new_owner login createrole password 'secret'`)
    await queryOnce(server.url, 'create database restored owner new_owner')
    url = `postgres://new_owner:secret@${new URL(server.url).host}/restored`
    for (const role of ['tenant', 'engine', 'action']) await queryOnce(url, `create role shop_acta_${role}`)
    const options = ['--no-psqlrc', '--single-transaction', '--set=ON_ERROR_STOP=1']
    await promisify(execFile)(join(server.binDir, 'psql'), [...options, `--file=${join(dumps, version)}.sql`, url])
    beforeMigrating = await acta('verify')
    await succeeds('migrate')
    client = createClient((await start('api')).url, key)
  })
  afterAll(close)

  test('it is refused until it is migrated, since its actions would run as whoever restored it', () => {
    expect(beforeMigrating).toEqual({ code: 1, lines: [expect.stringContaining('Run `acta migrate`.')] })
  })

  test('the old key reads what it read before', async () => {
    for (const [path, answer] of Object.entries(answers)) {
      const response = await fetch(client.url + path, { headers: { authorization: `Bearer ${key}` } })
      expect(await response.json(), path).toMatchObject(answer)
    }
    const { body } = await client.post('/memories/search', { query: 'refunds' })
    expect(body.items[0].memory_id).toBe(ids.memory)
  })

  test('an old idempotency key yields its execution', async () => {
    const repeat = await client.run('deposit', { id: 1, amount: 10 }, { 'idempotency-key': 'first' })
    expect(repeat.execution_id).toBe(ids.deposit)
  })

  test('its unfinished work runs once, under the action role, and its state chains go on', async () => {
    const [models, receiver] = await Promise.all([startModels(), startReceiver()])
    onClose(async () => Promise.all([models.close(), receiver.close()]))
    await succeeds('destinations', 'update', 'shop', '--url', receiver.url)
    await start('worker', models.env)

    const outputs = await Promise.all(ids.pending.map(async (id) => (await client.outcome(id)).output))
    expect(outputs).toEqual([121, 421].map((balance) => ({ balance, role: 'shop_acta_action' })))
    expect((await client.post(`/executions/${ids.awaiting}/approve?wait=45`, {})).body.output.balance).toBe(80)
    expect((await client.post(`/executions/${ids.deposit}/rollback?wait=45`)).body.output.balance).toBe(70)
    expect((await client.get(`/tasks/${ids.modelTask}?wait=45`)).body.status).toBe('completed')
    expect(models.requests[0].step).toBe(1)

    expect((await client.get(`/executions/${ids.paused}`)).body.status).toBe('pending')
    await succeeds('resume', 'announce')
    const texts = () => [...new Set(receiver.bodies.map(({ text }) => text))].sort()
    await eventually(texts).toEqual(['Paused at the dump', 'Unsent at the dump'])
    expect(await queryOnce(url, 'select balance from accounts order by id')).toEqual([
      { balance: 70 },
      { balance: 421 },
    ])
    expect(await acta('verify')).toEqual({ code: 0, lines: [expect.stringMatching(/^Checked [1-9]\d* states/)] })
    await succeeds('doctor')
  })
})
