import { Command } from 'commander'
import { bridge } from '../mcp/bridge.ts'
import { readRemote } from './remote.ts'

export function mcpCommand(): Command {
  return new Command('mcp').action(() => {
    const { url, key } = readRemote()
    return bridge(url, key, process.stdin, process.stdout)
  })
}
