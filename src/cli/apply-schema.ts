import { Command } from 'commander'

export function applySchemaCommand(): Command {
  return new Command('apply-schema')
    .argument('[dir]', 'the folder that holds schema.sql', '.')
    .action(async (dir: string) => {
      const [{ readConfig }, { withDatabase }, { applySchema }] = await Promise.all([
        import('./config.ts'),
        import('./connect.ts'),
        import('./dev/apply-schema.ts'),
      ])
      console.log((await withDatabase(() => applySchema(readConfig().DATABASE_URL, dir))) ?? 'Nothing to apply.')
    })
}
