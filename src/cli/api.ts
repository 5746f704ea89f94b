import { Command } from 'commander'

export function apiCommand(): Command {
  return new Command('api').action(async () => (await import('./serve/serve-api.ts')).serveApi())
}
