import { Command } from 'commander'

export function apiCommand(): Command {
  return new Command('api')
    .description('serve the HTTP API on HOST (127.0.0.1) and PORT (3000), for DATABASE_URL')
    .action(async () => (await import('./serve/serve-api.ts')).serveApi())
}
