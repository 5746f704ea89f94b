import { Command } from 'commander'

export function deployCommand(): Command {
  return new Command('deploy')
    .description('compile the actions in dir/actions, check them against DATABASE_URL, and make them callable')
    .argument('[dir]', 'the project folder', '.')
    .option('--prune', 'remove the actions that no file defines')
    .action(async (dir: string, options: { prune?: boolean }) => {
      const [{ withDatabase }, { deploy, formatDeployReport }] = await Promise.all([
        import('./connect.ts'),
        import('../actions/deploy/deploy.ts'),
      ])
      console.log(formatDeployReport(await withDatabase((database) => deploy(database, dir, options))))
    })
}
