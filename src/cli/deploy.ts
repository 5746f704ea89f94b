import { Command } from 'commander'
import { defaultToDevDatabase } from './dev-database.ts'

export function deployCommand(): Command {
  return new Command('deploy')
    .argument('[dir]', 'the project folder', '.')
    .option('--prune', 'remove the actions that no file defines')
    .option('--check', 'change nothing: show what would change, and exit 1 on an error')
    .action(async (dir: string, options: { prune?: boolean; check?: boolean }) => {
      const [{ withDatabase }, { deploy, formatDeployReport }] = await Promise.all([
        import('./connect.ts'),
        import('../actions/deploy/deploy.ts'),
      ])
      defaultToDevDatabase(dir)
      console.log(formatDeployReport(await withDatabase((database) => deploy(database, dir, options))))
    })
}
