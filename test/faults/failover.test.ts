import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { queryOnce, Servers } from '../chaos/servers.ts'
import { eventually, openBank } from '../support/bank.ts'
import { startProxy } from '../support/proxy.ts'

let dir
let servers
let bank
let proxy
let id
beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'acta-failover-'))
  servers = new Servers(dir, new AbortController().signal)
  await servers.start()
  vi.stubEnv('TEST_DATABASE_URL', servers.primary.url)
  bank = await openBank()
  proxy = await startProxy(bank.url)
  id = await bank.submit('deposit', { account_id: await bank.account(), amount: 1 })
})
afterEach(async () => {
  reachStandby(true)
  await Promise.all([bank.close(), proxy.close()])
  await servers.stop()
  await rm(dir, { recursive: true })
  vi.unstubAllEnvs()
})

function reachStandby(reachable) {
  servers.replication.onSend = () => (reachable ? undefined : 'before')
  for (const link of servers.replication.links) link.cut()
}

/** Resolves with the worker once its commit of the deposit is on the primary's disk and not on the standby. */
async function commitWithoutStandby(onGroup = (_link) => {}) {
  let sent = false
  proxy.onSend = (chunk, link) => {
    if (sent || !chunk.includes('acta.run_group')) return
    sent = true
    reachStandby(false)
    onGroup(link)
  }
  const worker = await bank.startWorker({ DATABASE_URL: proxy.url })
  await eventually(() => sent).toBe(true)
  await sleep(1500)
  return worker
}

const told = async () => (await bank.get(`/executions/${id}`)).body.status

test('G4: a run that loses its connection while it commits is not reported before the standby has it', async () => {
  // A disk that takes 100 ms to flush.
  for (const setting of ['commit_delay = 100000', 'commit_siblings = 0']) {
    await queryOnce(servers.primary.url, `alter system set ${setting}`)
  }
  await queryOnce(servers.primary.url, 'select pg_reload_conf()')
  await commitWithoutStandby((link) => setTimeout(link.cut, 60))
  expect(await told()).toBe('running')
  reachStandby(true)
  await eventually(told).toBe('success')
  expect(await bank.effectsOf(id)).toBe(1)
})

test('G4: a commit that a restart uncovers is not reported before the standby has it', async () => {
  await (await commitWithoutStandby()).stop('SIGKILL')
  await servers.primary.crash()
  const restarted = servers.restartPrimary()
  await eventually(() => bank.effectsOf(id).catch(() => 0)).toBe(1)
  const first = await told()
  reachStandby(true)
  await restarted
  expect(first).toBe(503)
  await eventually(told).toBe('success')
})
