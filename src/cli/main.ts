import { Command } from 'commander'
import { manifest } from '../base/package-root.ts'
import { UserError } from '../base/user-error.ts'
import { commands } from './commands.ts'
import { defaultToDevDatabase } from './dev-database.ts'

// Only the command that is named loads its code.
const named = process.argv.slice(2).find((word) => word !== 'help' && !word.startsWith('-'))
const program = new Command('acta').description(manifest.description).version(manifest.version)
for (const [name, { description, findsDevDatabase, load }] of Object.entries(commands)) {
  const command = name === named ? await load() : new Command(name)
  if (findsDevDatabase) command.hook('preAction', () => defaultToDevDatabase('.'))
  program.addCommand(command.description(description))
}

try {
  await program.parseAsync()
} catch (error) {
  if (error instanceof UserError) console.error(error.message)
  else if ((await import('../db/faults.ts')).sqlState(error))
    console.error(`PostgreSQL refused: ${(error as Error).message}`)
  else console.error(error)
  process.exit(1)
}
