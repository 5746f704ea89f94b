import { Command } from 'commander'

export function retentionCommand(): Command {
  return new Command('retention').description('archive and delete old records')
}
