import { Command } from 'commander'

export function exportCommand(): Command {
  return new Command('export').description("write a tenant's executions and events")
}
