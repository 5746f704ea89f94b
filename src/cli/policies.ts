import { Command } from 'commander'
import { defaultToDevDatabase } from './dev-database.ts'

export function policiesCommand(): Command {
  return new Command('policies')
    .argument('[dir]', 'the project folder', '.')
    .option('--column <name>', "the column that holds a row's tenant", 'tenant_id')
    .action(async (dir: string, { column }: { column: string }) => {
      const [{ withDatabase }, { writePolicies }] = await Promise.all([
        import('./connect.ts'),
        import('../actions/authoring/policies.ts'),
      ])
      defaultToDevDatabase(dir)
      console.log(await withDatabase((database) => writePolicies(database, column)))
    })
}
