import { join } from 'node:path'
import { Command } from 'commander'
import { counted } from '../base/counted.ts'
import { defaultToDevDatabase } from './dev-database.ts'

export function typesCommand(): Command {
  return new Command('types').argument('[dir]', 'the project folder', '.').action(async (dir: string) => {
    const [{ withDatabase }, { writeTableTypes }] = await Promise.all([
      import('./connect.ts'),
      import('../actions/authoring/table-types.ts'),
    ])
    defaultToDevDatabase(dir)
    const file = join(dir, 'acta-tables.d.ts')
    const count = await withDatabase((database) => writeTableTypes(database, file), { migrated: false })
    console.log(`Wrote ${counted(count, 'table')} to ${file}.`)
  })
}
