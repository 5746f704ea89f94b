import { Command } from 'commander'

export function devCommand(): Command {
  return new Command('dev')
    .argument('[dir]', 'the folder that holds actions/ and, optionally, schema.sql', '.')
    .option('--demo', 'fill the loan example by running its actions, and keep calling them')
    .action(async (dir: string, { demo = false }: { demo?: boolean }) => {
      const { runDev } = await import('./dev/run-dev.ts')
      await runDev(dir, demo)
    })
}
