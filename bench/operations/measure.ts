import { fileURLToPath } from 'node:url'
import { acta, actaContender } from '../contenders/acta.ts'
import { createDatabase, openSession, vacuumFilledTables } from '../harness/databases.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import { percentile } from '../harness/percentile.ts'
import { runProgram, startService } from '../harness/processes.ts'
import { interrupted } from '../harness/wait-for.ts'
import type { Bench } from '../suites.ts'
import { type Input, readRoutes, type Site } from './api.ts'
import type { Case } from './case.ts'
import { executionCases } from './cases/executions.ts'
import { memoryCases } from './cases/memory.ts'
import { recordCases } from './cases/record.ts'
import { teamCases } from './cases/teams.ts'
import { fill } from './fill.ts'
import { readToolNames, restWay, type Way, wayNames, waysOf } from './ways.ts'
import { startWireClock, sumOf, type Trips, type WireClock } from './wire-clock.ts'

const untimed: Record<string, string> = { stream_events: 'a stream has no end to time' }

/** Cases use up the approvals and tasks of the fill, which bounds their samples. */
const mostSamples = 60
const commandSamples = 3

/** The same data as the timed site, with its SQL passing the clocks. */
interface Twin {
  site: Site
  api: WireClock
  worker: WireClock
}

interface Row {
  name: string
  /** Median milliseconds, in the order of `wayNames`. */
  medians: (number | undefined)[]
  floor: number
  trips: number
}

const median = (values: number[]): number => percentile(values, 50) ?? 0
const nameOf = ({ operation, size }: Case): string => (size ? `${operation}, ${size}` : operation)
const inputOf = async ({ input = {} }: Case, site: Site): Promise<Input> =>
  typeof input === 'function' ? input(site) : input

async function serve(stack: AsyncDisposableStack, keys: Site['keys'], databaseUrl: string, through: string[] = []) {
  const [apiUrl = databaseUrl, workerUrl = databaseUrl] = through
  const api = acta(apiUrl, 'api')
  const env = { ...api.env, ACTA_CONVERSATIONS_PER_HOUR: '100000' }
  const url = stack.use(await startService({ ...api, env }, 'api ready')).url as string
  stack.use(await startService(acta(workerUrl, 'worker'), 'worker ready'))
  return { url, databaseUrl, keys, routes: await readRoutes(url, keys.admin) }
}

async function timeOnce(one: Case, way: Way, input: Input): Promise<number> {
  const start = performance.now()
  const answer = await way(input)
  const ms = performance.now() - start
  const text = typeof answer === 'string' ? answer : JSON.stringify(answer)
  if (!text.includes(one.shows ?? '')) throw new Error(`${nameOf(one)} lacks ${one.shows}: ${text.slice(0, 1000)}`)
  return ms
}

async function floorOnce(one: Case, { site, api, worker }: Twin): Promise<Trips> {
  const input = await inputOf(one, site)
  await Promise.all([...api.take(), ...worker.take()].map(({ end }) => end))
  await timeOnce(one, restWay(site, one), input)
  return sumOf([...api.take(), ...(one.waits ? worker.take() : [])], performance.now())
}

/** The ways and the floor take turns, for `budgetMs` and at least three times after one to warm up. */
async function timeCase(one: Case, site: Site, twin: Twin, tools: string[], budgetMs: number): Promise<Row> {
  const all = waysOf(site, one, tools)
  const ways = wayNames.map((name) => ({ name, way: all[name], times: [] as number[] }))
  const floors: Trips[] = []
  const end = performance.now() + budgetMs
  while (floors.length < 4 || (performance.now() < end && floors.length < mostSamples)) {
    interrupted.throwIfAborted()
    for (const { name, way, times } of ways) {
      if (way && name !== 'CLI') times.push(await timeOnce(one, way, await inputOf(one, site)))
    }
    floors.push(await floorOnce(one, twin))
  }
  const medians = ways.map(({ times }) => percentile(times.slice(1), 50))
  if (all.CLI) {
    const times: number[] = []
    const count = Math.min(commandSamples, Math.ceil(budgetMs / 200))
    while (times.length < count) times.push(await timeOnce(one, all.CLI, await inputOf(one, site)))
    medians[wayNames.indexOf('CLI')] = median(times)
  }
  const [floor = 0, trips = 0] = (['ms', 'count'] as const).map((key) => median(floors.slice(1).map((sum) => sum[key])))
  return { name: nameOf(one), medians, floor, trips }
}

function tableOf(rows: Row[]): string {
  const ratioOf = ({ medians, floor }: Row): number => floor && (medians[0] ?? 0) / floor
  return markdownTable(
    ['Operation', 'REST / SQL', 'SQL ms', 'Round trips', ...wayNames.map((name) => `${name} ms`)],
    rows
      .toSorted((a, b) => ratioOf(b) - ratioOf(a))
      .map((row) => [
        row.name,
        ...(row.floor ? [`${formatNumber(ratioOf(row))}×`, formatNumber(row.floor)] : ['no SQL', '']),
        String(Math.round(row.trips)),
        ...row.medians.map(formatNumber),
      ]),
  )
}

export async function measureOperations({ serverUrl, fixtures, options }: Bench): Promise<void> {
  await using stack = new AsyncDisposableStack()
  const database = stack.use(await fixtures.copy(actaContender('acta, operations', 1), 'spread', 0))
  await runProgram(acta(database.url, 'deploy', fileURLToPath(new URL('.', import.meta.url))))
  const keyOf = async (agent: string, scope: string): Promise<string> =>
    (
      await runProgram(acta(database.url, 'keys', 'create', '--tenant', 'bench', '--agent', agent, '--scope', scope))
    ).trim()
  const keys = { admin: await keyOf('admin', 'admin'), agent: await keyOf('agent', 'execute') }

  let cases: Case[]
  {
    await using filling = new AsyncDisposableStack()
    const known = await fill(await serve(filling, keys, database.url))
    cases = [recordCases, executionCases, teamCases, memoryCases].flatMap((casesOf) => casesOf(known))
    await vacuumFilledTables(filling.use(await openSession(database.url)))
  }
  const copy = stack.use(await createDatabase(serverUrl, database))
  const [api, worker] = [stack.use(await startWireClock(copy.url)), stack.use(await startWireClock(copy.url))]
  const twin = { site: await serve(stack, keys, copy.url, [api.url, worker.url]), api, worker }
  const site = await serve(stack, keys, database.url)

  const missing = [...site.routes.keys()].filter(
    (id) => !untimed[id] && !cases.some(({ operation }) => operation === id),
  )
  if (missing.length > 0) throw new Error(`These operations have no case in bench/operations: ${missing.join(', ')}.`)

  const tools = await readToolNames(site)
  const rows: Row[] = []
  const failures: string[] = []
  for (const one of cases.filter(({ operation }) => options.operations?.includes(operation) ?? true)) {
    const row = await timeCase(one, site, twin, tools, options.seconds * 150).catch((error: Error) => {
      interrupted.throwIfAborted()
      failures.push(`${nameOf(one)}: ${error.message.slice(-500)}`)
    })
    if (!row) continue
    console.error(`${row.name}: ${formatNumber(row.medians[0])} ms, ${formatNumber(row.floor)} in SQL`)
    rows.push(row)
  }
  console.log(`\n${tableOf(rows)}\n`)
  for (const [operation, reason] of Object.entries(untimed)) console.log(`\`${operation}\` is left out: ${reason}.`)
  if (failures.length > 0) throw new Error(failures.join('\n'))
}
