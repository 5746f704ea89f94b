import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Pool } from '../../src/db/pool.ts'
import { Primary, primaryOf } from '../../src/db/primary.ts'
import { queryOnce, Servers } from '../chaos/servers.ts'
import { eventually } from '../support/bank.ts'

test('a process follows a promotion, and never returns to the old primary that still runs', async ({ signal }) => {
  const dir = await mkdtemp(join(tmpdir(), 'acta-promotion-'))
  const servers = new Servers(dir, signal)
  onTestFinished(() => servers.stop().then(() => rm(dir, { recursive: true })))
  await servers.start()
  const { primary: old, standby } = servers
  const both = standby.url.replace(/@[^/]+/, `$&,${new URL(old.url).host}`)
  const primary = primaryOf(both)
  const pool = new Pool(both, 1)
  onTestFinished(() => pool.end())
  async function port() {
    const client = await pool.connect()
    const { rows } = await client.query('show port').finally(() => client.release())
    return rows[0].port
  }
  const portOnceDoubted = () => {
    primary.doubt()
    return port().catch(({ message }) => message)
  }
  await eventually(portOnceDoubted).toBe(new URL(old.url).port)

  await queryOnce(standby.url, 'select pg_promote()')
  await eventually(portOnceDoubted).toBe(new URL(standby.url).port)
  expect(await new Primary([old.url, standby.url]).url()).toBe(standby.url)

  await standby.crash()
  await eventually(portOnceDoubted).toMatch(/^No host is a primary\..* was replaced by a promotion/)
})
