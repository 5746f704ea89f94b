import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import type { ServerConfig } from './config.ts'

export const mostMib = 8
const mostBytes = mostMib * 2 ** 20

/**
 * Runs between the worker and a server. Its input closes however the worker ends, and it then kills the server's whole
 * process group: a server may ignore the end of its input, and a launcher such as npx leaves children behind.
 */
const keeper = `
const [command, ...args] = process.argv.slice(1)
const child = require('node:child_process').spawn(command, args, { stdio: ['pipe', 1, 2], detached: true })
function end() {
  try { process.kill(-child.pid, 'SIGKILL') } finally { process.exit() }
}
child.on('error', (error) => { console.error('Cannot start an MCP server: ' + error.message); end() }).on('exit', end)
child.stdin.on('error', () => {})
process.stdin.on('data', (bytes) => child.stdin.write(bytes)).on('end', () => { child.stdin.end(); setTimeout(end, 1000) })
for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, end)
process.on('SIGINT', () => {})`

export function openTransport(server: ServerConfig): Transport {
  if ('command' in server) {
    const { command, args, env, cwd } = server
    const launch =
      process.platform === 'win32'
        ? { command, args }
        : { command: process.execPath, args: ['-e', keeper, '--', command, ...args] }
    // The library adds only PATH, HOME and the like to `env`.
    return new StdioClientTransport({ ...launch, env, cwd, maxBufferSize: mostBytes })
  }
  const transport = new StreamableHTTPClientTransport(new URL(server.url), {
    requestInit: { headers: server.headers },
    async fetch(url, init) {
      const response = await fetch(url, { ...init, redirect: 'error' })
      let size = 0
      const capped = new TransformStream<Uint8Array, Uint8Array>({
        async transform(bytes, stream) {
          size += bytes.length
          if (size <= mostBytes) return stream.enqueue(bytes)
          stream.error(new Error(`An answer is over ${mostMib} MiB.`))
          // A broken event stream alone would leave its call waiting for the timeout.
          await transport.close()
        },
      })
      return response.body ? new Response(response.body.pipeThrough(capped), response) : response
    },
  })
  return transport
}
