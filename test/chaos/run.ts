import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { deploy } from '../../src/actions/deploy/deploy.ts'
import { createKey } from '../../src/identity/keys.ts'
import { createTenant } from '../../src/identity/tenants.ts'
import { createTestDatabase } from '../support/database.ts'
import { startProxy } from '../support/proxy.ts'
import { createClients } from './clients.ts'
import { inflict, planFaults } from './faults.ts'
import { createRandom } from './random.ts'
import { readRecords } from './records.ts'
import { Servers } from './servers.ts'
import { Service } from './service.ts'
import { accountCount, openingBalance, planCalls } from './workload.ts'

const project = fileURLToPath(new URL('project', import.meta.url))
const serviceNames = ['api-1', 'api-2', 'worker-1', 'worker-2', 'worker-3']
const stuckMs = 90_000

export async function openBank(serverUrl) {
  process.env.TEST_DATABASE_URL = serverUrl
  const { name, url, database, query } = await createTestDatabase()
  await query(await readFile(`${project}/schema.sql`, 'utf8'))
  await query('insert into accounts select generate_series(1, $1), $2', [accountCount, openingBalance])
  await deploy(database, project, {})
  await createTenant(database, 'bank')
  const { key } = await createKey(database, { tenant: 'bank', agent: 'teller' })
  await database.close()
  return { name, url, key }
}

/** Calls `onStuck` when no call has finished for a long time. The work is finite, so this bounds the run. */
function watch(progress, onStuck) {
  let seen = 0
  return setInterval(() => {
    if (progress.finished === seen) onStuck()
    seen = progress.finished
  }, stuckMs)
}

/** Runs the calls under the faults, and returns the evidence. However it ends, all that it started has ended. */
export async function runChaos({ seed, executions, faults: faultCount, dir, interrupted, onStrike }) {
  const random = createRandom(seed)
  const faults = planFaults(random.fork(), faultCount, serviceNames)
  const calls = planCalls(random.fork(), executions)

  const stuck = new Error(`No transfer finished for ${stuckMs / 1000} s.`)
  const halt = new AbortController()
  const onError = (error) => halt.abort(error)
  const { signal } = halt
  interrupted.addEventListener('abort', () => halt.abort(interrupted.reason))
  const servers = new Servers(dir, signal)
  const services = []
  let watchdog
  try {
    await servers.start()
    const bank = await openBank(servers.primary.url)
    for (const name of serviceNames) {
      services.push(new Service({ name, command: name.split('-')[0], proxy: await startProxy(bank.url), dir, signal }))
    }
    servers.onMoved = (url) => {
      for (const { proxy } of services) proxy.retarget(url)
    }
    const apis = services.filter(({ command }) => command === 'api')
    const { journal, progress, run } = createClients({ calls, apis, key: bank.key, random, signal })
    watchdog = watch(progress, () => onError(stuck))
    await Promise.all(services.map((service) => service.start().catch(onError)))

    const targets = { postgres: servers, ...Object.fromEntries(services.map((service) => [service.name, service])) }
    const stage = { targets, progress, callCount: executions, signal, onError }
    const striking = inflict(faults, { ...stage, onStrike: (fault) => onStrike(fault, progress) })
    await Promise.all([run(), striking.catch(onError)])
    // A stuck system is for the checks to describe.
    if (signal.reason !== stuck) signal.throwIfAborted()

    await Promise.all(services.map((service) => service.kill()))
    const records = await readRecords(new URL(bank.name, servers.primary.url).href)
    return { ...records, calls, journal, openingBalance, deaths: services.flatMap(({ deaths }) => deaths) }
  } finally {
    clearInterval(watchdog)
    await Promise.all(services.flatMap((service) => [service.kill(), service.proxy.close()]))
    await servers.stop()
  }
}
