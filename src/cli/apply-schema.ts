import { Command } from 'commander'

export function applySchemaCommand(): Command {
  return new Command('apply-schema')
    .description("run a project's schema.sql in DATABASE_URL, unless it has run there before")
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
