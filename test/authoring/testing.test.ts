import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import pg from 'pg'
import { expect, onTestFinished, test, vi } from 'vitest'
import { packageRoot } from '../../src/base/package-root.ts'
import { startActa } from '../../src/testing/index.ts'
import { bankProject } from '../support/bank.ts'

const serverUrl = process.env.TEST_DATABASE_URL

/** The database of that URL and its roles, as far as they exist. */
async function remains(databaseUrl) {
  const client = new pg.Client(serverUrl)
  await client.connect()
  const { rows } = await client.query(
    'select datname from pg_database where datname = $1 union all select rolname from pg_roles where starts_with(rolname, $1)',
    [new URL(databaseUrl).pathname.slice(1)],
  )
  await client.end()
  return rows.length
}

test('runs actions through the API and a worker, and leaves nothing behind', async () => {
  const acta = await startActa(bankProject)
  onTestFinished(() => acta.close())
  await acta.query('insert into accounts values (1, $1)', [10])

  expect(await acta.validate('withdraw', { account_id: 1, amount: 11 })).toMatchObject({ valid: false })
  expect(await acta.execute('withdraw', { account_id: 1, amount: 11 })).toMatchObject({
    status: 'failed',
    error: { code: 'precondition_failed' },
  })
  const { execution_id, status } = await acta.execute('withdraw', { account_id: 1, amount: 4 })
  expect(status).toBe('success')
  expect(await acta.query('select balance from accounts')).toEqual([{ balance: '6' }])
  await expect(acta.execute('withdraw', { account_id: 1 })).rejects.toMatchObject({
    status: 422,
    message: expect.stringContaining('amount'),
  })

  const stranger = await acta.as({ tenant: 'other' })
  expect((await acta.request('GET', `/executions/${execution_id}`)).body).toMatchObject({ caller_id: 'test' })
  expect((await stranger.request('GET', `/executions/${execution_id}`)).status).toBe(404)

  expect(await remains(acta.databaseUrl)).toBe(4)
  await acta.close()
  expect(await remains(acta.databaseUrl)).toBe(0)
})

test('cleans up after a deploy that fails', async () => {
  const setup = vi.fn(async (url) => {
    const client = new pg.Client(url)
    await client.connect()
    await client.query('drop table bookings')
    await client.end()
  })
  await expect(startActa(bankProject, { serverUrl, setup })).rejects.toThrow('relation "bookings" does not exist')
  expect(await remains(setup.mock.calls[0][0])).toBe(0)
})

test('is exported by the package, starts its own PostgreSQL, and lets the process end', async () => {
  const script = `
    import { startActa } from 'acta-server/testing'
    const acta = await startActa(${JSON.stringify(bankProject)})
    console.log((await acta.execute('count', { counter: 'a', by: 3 })).output)
    await acta.close()`
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
    cwd: packageRoot,
    env: { ...process.env, TEST_DATABASE_URL: '' },
    timeout: 170_000,
  })
  expect(stdout).toContain('{ total: 3 }')
}, 180_000)
