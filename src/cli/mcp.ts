import { Command } from 'commander'
import { bridge } from '../mcp/bridge.ts'
import { readRemote } from './remote.ts'

export function mcpCommand(): Command {
  return new Command('mcp').description('serve MCP on stdio, as a bridge to ACTA_URL with ACTA_KEY').action(() => {
    const { url, key } = readRemote()
    return bridge(url, key, process.stdin, process.stdout)
  })
}
