import { Command } from 'commander'

export function migrateCommand(): Command {
  return new Command('migrate').action(async () => {
    const [{ withDatabase }, { migrate }] = await Promise.all([import('./connect.ts'), import('../db/migrate.ts')])
    const applied = await withDatabase(migrate, { migrated: false })
    for (const name of applied) console.log(`Applied ${name}`)
    console.log('The database is up to date.')
  })
}
