import { randomUUID } from 'node:crypto'
import { mkdtempDisposable, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type pg from 'pg'
import { createClient } from '../../src/client/index.ts'
import { acta } from '../contenders/acta.ts'
import { type Endpoint, sendLoad } from '../harness/load.ts'
import { runProgram } from '../harness/processes.ts'
import { floorQuery } from './floor-query.ts'
import type { Call } from './inputs.ts'

export interface Run {
  databaseUrl: string
  pool: pg.Pool
  api: Required<Pick<Endpoint, 'url' | 'key'>>
  connections: number
  ordered: boolean
  /** Undefined once the time is up. */
  next(): Call | undefined
  /** So many calls, whatever the time. */
  take(count: number): Call[]
}

/** Sends calls until the time is up. It may answer with the seconds that count, where some were preparation. */
export type Send = (run: Run) => Promise<unknown>

export interface Way {
  title: string
  send: Send
  floor: Send
}

async function inParallel(count: number, { next }: Run, send: (call: Call) => Promise<unknown>): Promise<void> {
  const loop = async (): Promise<void> => {
    for (let call = next(); call; call = next()) await send(call)
  }
  await Promise.all(Array.from({ length: count }, loop))
}

const direct: Send = (run) =>
  inParallel(run.ordered ? 1 : run.connections, run, (call) => run.pool.query(floorQuery(call)))

const directProcess: Send = (run) => {
  const script = fileURLToPath(new URL('send-once.ts', import.meta.url))
  return inParallel(1, run, (call) => runProgram({ script, args: [run.databaseUrl, JSON.stringify(floorQuery(call))] }))
}

const rest: Send = ({ api, connections, next }) =>
  sendLoad({
    endpoint: api,
    connections,
    expectedStatus: 200,
    nextBody() {
      const call = next()
      if (!call) return undefined
      const path = `/actions/${call.action}/execute?wait=20`
      return { body: JSON.stringify(call.input), path, key: call.key, expectedStatus: call.refused ? 409 : 200 }
    },
  })

const mcp: Send = ({ api, connections, next }) => {
  const headers = { accept: 'application/json, text/event-stream', 'mcp-protocol-version': '2025-11-25' }
  let id = 0
  return sendLoad({
    endpoint: { url: `${api.url}/mcp`, key: api.key, headers },
    connections,
    expectedStatus: 200,
    nextBody() {
      const call = next()
      const params = call && { name: call.action, arguments: call.input }
      return params && JSON.stringify({ jsonrpc: '2.0', id: ++id, method: 'tools/call', params })
    },
  })
}

const client: Send = (run) => {
  const typed = createClient(run.api)
  return inParallel(run.connections, run, ({ action, input }) => typed.run(action, input))
}

function actaCall({ api }: Run, args: string[]): Promise<string> {
  return runProgram({ ...acta('', 'call', ...args), env: { ACTA_URL: api.url, ACTA_KEY: api.key } })
}

const command: Send = (run) => inParallel(1, run, ({ action, input }) => actaCall(run, [action, JSON.stringify(input)]))

/** One file of 10,000 lines, or of 20 MB if that is fewer. */
const file: Send = async (run) => {
  const line = ({ action, input }: Call): string => `${JSON.stringify({ action, input })}\n`
  const first = run.take(1).map(line).join('')
  const others = run.take(Math.min(10_000, Math.floor(20e6 / first.length)) - 1)
  await using folder = await mkdtempDisposable(join(tmpdir(), 'acta-bench-'))
  const path = join(folder.path, 'calls.jsonl')
  await writeFile(path, first + others.map(line).join(''))
  const start = performance.now()
  await actaCall(run, ['--file', path, '--run', randomUUID()])
  return (performance.now() - start) / 1000
}

export const ways: Record<string, Way> = {
  rest: { title: 'REST', send: rest, floor: direct },
  mcp: { title: 'MCP', send: mcp, floor: direct },
  client: { title: 'Client', send: client, floor: direct },
  command: { title: '`acta call`', send: command, floor: directProcess },
  file: { title: '`acta call --file`', send: file, floor: direct },
}
