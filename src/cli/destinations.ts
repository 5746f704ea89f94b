import { Command } from 'commander'

export function destinationsCommand(): Command {
  return new Command('destinations').description('name the addresses that messages go to')
}
