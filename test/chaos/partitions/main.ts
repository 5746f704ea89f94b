import { mkdtemp } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, Option } from 'commander'
import { wholeNumber } from '../options.ts'
import { createRandom } from '../random.ts'
import { readRecords } from '../records.ts'
import { report } from '../report.ts'
import { openBank } from '../run.ts'
import { Service } from '../service.ts'
import { until } from '../until.ts'
import { openingBalance } from '../workload.ts'
import { cuts } from './cuts.ts'
import { startLoad } from './load.ts'
import { createNetwork } from './network.ts'
import { startServers } from './servers.ts'

const serviceNames = ['api-1', 'api-2', 'worker-1', 'worker-2', 'worker-3', 'worker-4']
const kinds = Object.keys(cuts)

const options = new Command('npm run partitions --')
  .description('Runs bank transfers across network namespaces, cuts off one host at a time, and checks the result.')
  .addOption(new Option('--cut <host...>', 'what to cut off').choices(kinds).default(kinds))
  .option('--seconds <count>', 'the least length of a cut', wholeNumber(1, 120), 5)
  .option('--rate <count>', 'transfers a second', wholeNumber(10, 1000), 200)
  .option('--seed <number>', 'fixes the transfers', wholeNumber(0, 2 ** 31 - 1), 1)
  .parse()
  .opts()

// The first process of a namespace ignores the signals that it does not handle. Its end ends all the others.
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => process.exit(130))
const signal = AbortSignal.timeout((120 + 4 * options.seconds) * 1000)
const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`

const hosts = createNetwork(['primary', 'standby', ...serviceNames])
const dir = await mkdtemp(join(tmpdir(), 'acta-partitions-'))
console.log(`Logs are in ${dir}, which is removed if all goes well`)
const servers = await startServers(hosts, dir, signal)
const bank = await openBank(`postgres://postgres@${hosts.primary.address}/postgres`)
let writable = servers.primary
const query = (text) => writable.query(text, bank.name)

const DATABASE_URL = bank.url.replace(hosts.primary.address, `${hosts.primary.address},${hosts.standby.address}`)
const services = {}
for (const name of serviceNames) {
  const { address, launcher } = hosts[name]
  const env = { DATABASE_URL, HOST: address, PORT: '3000', ACTA_WORKER_HEALTH_PORT: '3000' }
  services[name] = new Service({ name, command: name.split('-')[0], env, launcher, dir, signal })
}
const all = Object.values(services)
await Promise.all(all.map((service) => service.start()))

/** The most that each process has held, and how many it holds now. */
const connections = { most: {}, now: {} }
async function countConnections() {
  const rows = await query('select host(client_addr) as address from pg_stat_activity')
  for (const name of serviceNames) {
    connections.now[name] = rows.filter(({ address }) => address === hosts[name].address).length
    connections.most[name] = Math.max(connections.most[name] ?? 0, connections.now[name])
  }
}
const counting = setInterval(countConnections, 500)

async function isReady({ url }) {
  const response = await fetch(`${url}/readyz`, { signal: AbortSignal.timeout(1000) })
  return response.ok && (await response.json()).status !== 'degraded'
}

/** Each process answers, listens, and is connected to the server that takes writes. */
async function allReady() {
  for (const service of all) {
    await until(
      async () => connections.now[service.name] > 0 && (await isReady(service).catch(() => false)),
      signal,
      100,
    )
  }
}

async function promote() {
  await servers.standby.query('select pg_promote()')
  writable = servers.standby
  await countConnections()
}

const apis = all.filter(({ command }) => command === 'api')
const load = startLoad({ perSecond: options.rate, apis, key: bank.key, random: createRandom(options.seed), signal })
const stage = { hosts, services, load, query, promote, allReady, connections, signal, cutMs: options.seconds * 1000 }

function printConnections() {
  console.log(`  most connections: ${serviceNames.map((name) => `${name} ${connections.most[name]}`).join(', ')}`)
  connections.most = {}
}

await load.serve(options.rate * 2)
console.log('Before any cut')
printConnections()
for (const kind of kinds.filter((name) => options.cut.includes(name))) {
  const start = performance.now()
  const { recoveredMs, after, readyMs, orphans } = await cuts[kind](stage)
  await load.serve(options.rate)
  console.log(`Cut off the ${kind}: the calls under way had finished ${seconds(recoveredMs)} after ${after}`)
  console.log(`  longest pause: ${seconds(load.longestPause(start))}; all were ready again in ${seconds(readyMs)}`)
  if (orphans !== undefined) console.log(`  its connections that the server still held at the mend: ${orphans}`)
  printConnections()
}

const sent = await load.stop()
clearInterval(counting)
await Promise.all(all.map((service) => service.kill()))
const records = await readRecords(writable.urlOf(bank.name))
await Promise.all([servers.primary.stop(), servers.standby.stop()])
const violations = await report(
  { ...records, ...sent, openingBalance, deaths: all.flatMap(({ deaths }) => deaths) },
  dir,
)
console.log(`${records.executions.length} executions, ${violations} violations, ${seconds(performance.now())}`)
process.exit(violations > 0 ? 1 : 0)
