import { expect, onTestFinished, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'
import { createClient } from '../support/client.ts'
import { startProxy } from '../support/proxy.ts'
import { readinessOf, waitedMs, withHealthPort } from './support.ts'

test('when the listeners go silent, work runs by polling, health says degraded, and they are back within 30 s', async () => {
  const bank = await openBank()
  const proxy = await startProxy(bank.url)
  onTestFinished(() => bank.close().then(proxy.close))
  const env = { DATABASE_URL: proxy.url }
  const services = [await bank.startApi(env), await bank.startWorker({ ...env, ...withHealthPort })]
  const client = createClient(services[0].url, bank.key)
  const readiness = () => Promise.all(services.map(readinessOf))
  expect(await readiness()).toEqual(['ok', 'ok'])

  // New listeners go silent too, so that the degraded state lasts long enough to be seen.
  const listeners = () => [...proxy.links].filter(({ listens }) => listens)
  expect(listeners()).toHaveLength(2)
  for (const link of listeners()) link.stall()
  proxy.onSend = (_chunk, link) => void (link.listens && link.stall())
  expect((await client.execute('echo', { text: 'not yet noticed' })).status).toBe(200)
  await eventually(readiness).toEqual(['degraded', 'degraded'])
  expect((await client.execute('echo', { text: 'noticed' })).status).toBe(200)

  proxy.onSend = () => undefined
  await eventually(readiness, 30_000).toEqual(['ok', 'ok'])
  // A worker that believes in its listener polls twice a second, so each of these would wait about 500 ms.
  const waits = []
  for (let call = 0; call < 11; call++) waits.push(waitedMs(await client.run('echo', {})))
  expect(waits.sort((a, b) => a - b)[5]).toBeLessThan(200)
}, 90_000)
