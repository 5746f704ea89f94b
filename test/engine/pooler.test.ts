import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { chown, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import pg from 'pg'
import { parse } from 'pg-connection-string'
import { describe, expect, onTestFinished, test } from 'vitest'
import { serverAccount } from '../../src/db/cluster/account.ts'
import { freePort } from '../../src/db/cluster/free-port.ts'
import { bankProject, eventually, outcomeOf, tally, times } from '../support/bank.ts'
import { createClient } from '../support/client.ts'
import { createTestDatabase } from '../support/database.ts'
import { runActa, startService } from '../support/processes.ts'

const pgbouncer = [...process.env.PATH.split(delimiter), '/usr/sbin']
  .map((folder) => join(folder, 'pgbouncer'))
  .find(existsSync)
const serverConnections = 5

/** PgBouncer in transaction mode, in front of one database. Returns the URL that goes through it. */
async function startPooler(url) {
  const { host, port, user, password, database } = parse(url)
  const dir = await mkdtemp(join(tmpdir(), 'acta-pooler-'))
  const listenPort = await freePort('127.0.0.1')
  await writeFile(join(dir, 'users'), `"${user}" "${password}"\n`)
  await writeFile(
    join(dir, 'pgbouncer.ini'),
    `[databases]
${database} = host=${host} port=${port || 5432}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${listenPort}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = ${join(dir, 'users')}
pool_mode = transaction
default_pool_size = ${serverConnections}
; Each transaction lands on another connection than the last, so nothing can lean on a session.
server_round_robin = 1
`,
  )
  // Like PostgreSQL, it refuses to run as root.
  const account = await serverAccount(dir)
  if (account) await chown(dir, account.uid, account.gid)
  const child = spawn(pgbouncer, [join(dir, 'pgbouncer.ini')], account)
  const exited = once(child, 'close')
  onTestFinished(async () => {
    child.kill('SIGKILL')
    await exited
    await rm(dir, { recursive: true })
  })
  let log = ''
  child.stderr.on('data', (chunk) => {
    log += chunk
  })
  await eventually(() => log).toContain('process up')
  return `postgres://${user}:${password}@127.0.0.1:${listenPort}/${database}`
}

/** The distinct states in which the pooler's server connections are handed to its next clients. */
async function sessionStates(url) {
  const clients = await times(serverConnections, async () => {
    const client = new pg.Client(url)
    await client.connect()
    await client.query('begin')
    return client
  })
  const states = await times(serverConnections, async (n) => {
    const { rows } = await clients[n].query(`
      select current_user = session_user as own_role, current_setting('statement_timeout') as timeout,
        current_setting('lock_timeout') as lock_timeout, current_setting('synchronous_commit') as flush,
        concat(current_setting('acta.tenant_id', true), current_setting('app.tenant_id', true), current_setting('app.leak', true)) as left_over,
        (select count(*)::integer from pg_prepared_statements) as prepared,
        (select count(*)::integer from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()) as locks`)
    await clients[n].query('commit')
    await clients[n].end()
    return JSON.stringify(rows[0])
  })
  return [...new Set(states)]
}

describe.skipIf(!pgbouncer)('behind PgBouncer in transaction mode', () => {
  test.each([
    { name: 'with', direct: true, readiness: 'ok' },
    { name: 'without', direct: false, readiness: 'degraded' },
  ])('everything works $name DATABASE_DIRECT_URL', async ({ direct, readiness }) => {
    const db = await createTestDatabase({ migrated: false })
    onTestFinished(() => db.drop())
    const pooled = await startPooler(db.url)
    const env = { DATABASE_URL: pooled, DATABASE_DIRECT_URL: direct ? db.url : '', ACTA_WORKER_HEALTH_PORT: '0' }
    const untouched = await sessionStates(pooled)
    async function acta(...args) {
      const { code, lines } = await runActa(args, env)
      expect(code, lines.join('\n')).toBe(0)
      return lines
    }

    await times(2, () => acta('migrate'))
    await acta('apply-schema', bankProject)
    await acta('deploy', bankProject)
    await acta('tenants', 'create', 'acme')
    const [created] = await acta('keys', 'create', '--tenant', 'acme', '--agent', 'teller', '--json')
    const services = await Promise.all(
      ['api', 'worker', 'worker'].map(async (command) => {
        const service = await startService(command, env)
        onTestFinished(() => service.stop('SIGKILL'))
        return service
      }),
    )
    for (const { url } of services) expect((await (await fetch(`${url}/readyz`)).json()).status).toBe(readiness)
    const client = createClient(services[0].url, JSON.parse(created).key)

    await db.query('insert into accounts values (1, 50)')
    const withdrawals = await times(80, () => client.run('withdraw', { account_id: 1, amount: 1 }))
    expect(tally(withdrawals.map(outcomeOf))).toEqual({ success: 50, precondition_failed: 30 })
    const repeats = await times(10, () => client.run('count', { counter: 'c' }, { 'idempotency-key': 'once' }))
    expect(new Set(repeats.map(({ execution_id }) => execution_id)).size).toBe(1)
    expect((await client.get('/states/counter-c')).body.state_data.total).toBe(1)
    expect((await client.run('balance', { account_id: 1 })).output).toEqual({ balance: 0 })
    expect((await client.post('/actions/withdraw/validate', { account_id: 1, amount: 1 })).body.valid).toBe(false)
    expect(outcomeOf(await client.run('nap', { seconds: 0.2, key: 'slow' }))).toBe('success')
    expect(outcomeOf(await client.run('nap-briefly', { seconds: 30, key: 'late' }))).toBe('timeout')
    expect(outcomeOf(await client.run('meddle', {}))).toBe('success')
    const { schedule_id } = (await client.post('/schedules', { action: 'echo', cron: '* * * * * *' })).body
    const succeeded = `/executions?parent_id=${schedule_id}&status=success`
    await eventually(async () => (await client.get(succeeded)).body.items.length).toBeGreaterThan(0)
    expect(await (await fetch(`${services[1].url}/metrics`)).text()).toContain('acta_queue_depth{state="blocked"} 0')

    expect(await Promise.all(services.map((service) => service.stop()))).toEqual([0, 0, 0])
    expect(await sessionStates(pooled)).toEqual(untouched)
  })
})
