import { Command } from 'commander'
import { manifest } from '../base/package-root.ts'
import { UserError } from '../base/user-error.ts'
import { commands } from './commands.ts'

// Only the command that is named loads its code.
const named = process.argv.slice(2).find((word) => word !== 'help' && !word.startsWith('-'))
const program = new Command('acta').description(manifest.description).version(manifest.version)
for (const [name, { description, load }] of Object.entries(commands)) {
  program.addCommand((name === named ? await load() : new Command(name)).description(description))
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
