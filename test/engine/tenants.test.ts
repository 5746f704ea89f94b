import { sql } from 'kysely'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { openDatabase } from '../../src/db/database.ts'
import { readRoles } from '../../src/db/roles.ts'
import { openBank } from '../support/bank.ts'

let bank
let globex
let execution
beforeAll(async () => {
  bank = await openBank({ apiEnv: ({ superuserUrl }) => ({ DATABASE_URL: superuserUrl, ACTA_POOL_SIZE: '1' }) })
  await bank.startWorker({ DATABASE_URL: bank.superuserUrl })
  globex = await bank.clientFor({ tenant: 'globex', scopes: ['admin'] })
  execution = await bank.run('count', { counter: 'c', by: 7 })
})
afterAll(() => bank.close())

describe("G7: a tenant never sees another's records, also when DATABASE_URL names a superuser", () => {
  test('through the API', async () => {
    for (const path of [
      `/executions/${execution.execution_id}`,
      '/states/counter-c',
      '/states/counter-c/transitions',
    ]) {
      expect([(await bank.get(path)).status, (await globex.get(path)).status]).toEqual([200, 404])
    }
    for (const filter of ['', `?trace_id=${execution.trace_id}`, '?state_key=counter-c', '?caller_id=teller']) {
      expect((await globex.get(`/executions${filter}`)).body.items).toEqual([])
    }
  })

  test('the same state key is another state in another tenant', async () => {
    expect((await globex.run('count', { counter: 'c' })).output).toEqual({ total: 1 })
    expect((await bank.get('/states/counter-c')).body).toMatchObject({ version: 1, state_data: { total: 7 } })
  })

  test('on a pool of one, a failure, another tenant and then no tenant leak nothing', async () => {
    const database = openDatabase({ url: bank.superuserUrl, poolSize: 1 })
    const visible = sql`select distinct tenant_id from acta.action_executions union select tenant_id from acta.agent_states`
    await expect(database.asTenant('acme', sql`select 1 / 0`)).rejects.toThrow('division by zero')
    expect(await database.asTenant('globex', visible)).toEqual([{ tenant_id: 'globex' }])
    expect(await database.asTenant('', visible)).toEqual([])
    expect(await database.asEngine(sql`select * from acta.agent_states`)).toEqual([])
    const { rows } =
      await sql`select current_user = session_user as own, current_setting('acta.tenant_id') as tenant`.execute(
        database.kysely,
      )
    expect(rows).toEqual([{ own: true, tenant: '' }])
    await database.close()

    expect((await bank.execute('balance', { account_id: 404 })).body.code).toBe('no_account')
    expect((await globex.run('echo', {})).output.tenant).toBe('globex')
  })

  test('every table with a tenant has row-level security, and no role of ours can bypass it', async () => {
    const tables = await bank.query(`
      select relname, relrowsecurity from pg_class join pg_attribute on attrelid = oid
      where relnamespace = 'acta'::regnamespace and relkind in ('r', 'p') and attname = 'tenant_id'`)
    expect(tables.length).toBeGreaterThan(5)
    expect(tables.filter(({ relrowsecurity }) => !relrowsecurity)).toEqual([])
    const roles = await readRoles(bank.database.kysely)
    const limited =
      'select count(*)::integer from pg_roles where rolname = any ($1) and not (rolsuper or rolbypassrls or rolcanlogin)'
    expect(await bank.value(limited, [Object.values(roles)])).toBe(3)
    const usable = `select relname as name from pg_class where relnamespace = 'acta'::regnamespace and relkind in ('r', 'p')
        and has_table_privilege($1, oid, 'select, insert, update, delete')
      union select proname from pg_proc where pronamespace = 'acta'::regnamespace and has_function_privilege($1, oid, 'execute')
      order by name`
    expect(await bank.query(usable, [roles.action_role])).toEqual([
      { name: 'enqueue' },
      { name: 'remember' },
      { name: 'send' },
    ])
  })
})
