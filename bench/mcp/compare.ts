import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { acta, actaContender } from '../contenders/acta.ts'
import type { Contender } from '../contenders/contender.ts'
import { openSession } from '../harness/databases.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import { sendLoad } from '../harness/load.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'
import { runProgram, startService } from '../harness/processes.ts'
import { chargeAt } from '../workloads.ts'

type McpContender = Pick<Contender, 'name' | 'install' | 'startServer'>

const target = 0.7
const revisions = {
  '2025-11-25': { headers: {}, _meta: undefined },
  '2026-07-28': {
    headers: { 'mcp-method': 'tools/call', 'mcp-name': 'charge' },
    _meta: {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientInfo': { name: 'bench', version: '1' },
      'io.modelcontextprotocol/clientCapabilities': {},
    },
  },
}
type Revision = keyof typeof revisions

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url))

function actaWith(actions: number): McpContender {
  const contender = actaContender(`acta, ${actions} actions`, 1)
  return {
    ...contender,
    async install(url) {
      await contender.install(url)
      const deploy = acta(url, 'deploy', here('.'), '--prune')
      await runProgram({ ...deploy, env: { ...deploy.env, BENCH_ACTIONS: String(actions) } })
    },
  }
}

const bare: McpContender = {
  name: 'bare MCP server',
  async install(url) {
    await using session = await openSession(url)
    await session.run(await readFile(here('../sql/peers.sql'), 'utf8'))
  },
  async startServer({ url, stack }) {
    const server = stack.use(await startService({ script: here('bare-server.ts'), args: [url] }, 'peer ready'))
    return { endpoint: { url: server.url as string }, services: [['server', server]] }
  },
}

async function callsPerSecond(
  fixtures: Fixtures,
  contender: McpContender,
  revision: Revision,
  options: Options,
): Promise<number> {
  const { headers, _meta } = revisions[revision]
  await using stack = new AsyncDisposableStack()
  const { url } = stack.use(await fixtures.copy(contender as Contender, 'http64', 0))
  const server = await contender.startServer({ url, stack, workload: 'http64' })
  const endpoint = {
    ...server.endpoint,
    url: new URL('/mcp', server.endpoint.url).href,
    headers: { accept: 'application/json, text/event-stream', 'mcp-protocol-version': revision, ...headers },
  }
  let sent = 0
  async function loadFor(seconds: number): Promise<number> {
    const start = performance.now()
    const nextBody = (): string | undefined => {
      if (performance.now() - start > seconds * 1000) return undefined
      const params = { name: 'charge', arguments: chargeAt('http64', sent++), _meta }
      return JSON.stringify({ jsonrpc: '2.0', id: sent, method: 'tools/call', params })
    }
    const { length } = await sendLoad({ endpoint, connections: 64, expectedStatus: 200, nextBody })
    return length / ((performance.now() - start) / 1000)
  }
  await loadFor(options.warmup)
  const rate = await loadFor(options.seconds)

  // A tool error is 200 too, so only the ledger shows that the calls worked.
  await using session = await openSession(url)
  const { effects } = await session.row<{ effects: number }>('select count(*)::integer as effects from ledger')
  if (effects !== sent) throw new Error(`${contender.name} had ${effects} effects for ${sent} calls.`)
  return rate
}

export async function compareMcp(fixtures: Fixtures, options: Options): Promise<void> {
  // Each is installed once, and keeps its key from then.
  const contenders = [bare, actaWith(5), actaWith(500)]
  for (const revision of Object.keys(revisions) as Revision[]) await compareOn(revision, contenders, fixtures, options)
}

async function compareOn(
  revision: Revision,
  contenders: McpContender[],
  fixtures: Fixtures,
  options: Options,
): Promise<void> {
  const rows = contenders.map((contender) => ({ contender, rates: [] as number[] }))
  for (let round = 1; round <= options.rounds; round++) {
    for (const { contender, rates } of round % 2 === 1 ? rows : rows.toReversed()) {
      rates.push(await callsPerSecond(fixtures, contender, revision, options))
      console.error(`round ${round}, mcp ${revision}, ${contender.name}: ${formatNumber(rates.at(-1))} per second`)
    }
  }
  const [peer = 0, ...own] = rows.map(({ rates }) => percentile(rates, 50) ?? 0)
  const cells = rows.map(({ contender, rates }) => [
    contender.name,
    ...[50, 0, 100].map((percent) => formatNumber(percentile(rates, percent))),
  ])
  const ratios = own.map((rate) => `${formatNumber(rate / peer)}×`).join(' and ')
  const verdict = own.every((rate) => rate / peer >= target) ? 'met' : 'missed'
  console.log(
    `\n${markdownTable([`MCP ${revision} calls a second, 64 connections`, 'Median', 'Least', 'Most'], cells)}`,
  )
  console.log(`\nacta / bare MCP server: ${ratios}. At least ${target}×: ${verdict}.`)
}
