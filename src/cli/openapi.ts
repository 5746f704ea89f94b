import { writeFile } from 'node:fs/promises'
import { Command } from 'commander'
import { stringifyJson } from '../base/json.ts'
import { UserError } from '../base/user-error.ts'
import { exitCodes, exitWith } from './calls/exit.ts'
import { ask } from './calls/server.ts'

export function openapiCommand(): Command {
  const command = new Command('openapi').option('--out <file>', 'write to this file, and not to standard output')
  return exitWith(command, async ({ out }: { out?: string }) => {
    const text = `${stringifyJson(await ask('/openapi.json'))}\n`
    if (out === undefined) process.stdout.write(text)
    else {
      await writeFile(out, text).catch((error: Error) => {
        throw new UserError(`Cannot write the document: ${error.message}`)
      })
    }
    return exitCodes.success
  })
}
