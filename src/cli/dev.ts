import { Command } from 'commander'

export function devCommand(): Command {
  return new Command('dev')
    .description('run a project for development, on a private PostgreSQL unless DATABASE_URL is set')
    .argument('[dir]', 'the folder that holds actions/ and, optionally, schema.sql', '.')
    .action(async (dir: string) => {
      const { runDev } = await import('./dev/run-dev.ts')
      await runDev(dir)
    })
}
