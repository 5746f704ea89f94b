import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { join, resolve, sep } from 'node:path'
import { createJiti } from 'jiti'
import * as kysely from 'kysely'
import * as zod from 'zod'
import { UserError } from '../../base/user-error.ts'
import * as publicApi from '../../index.ts'
import { inspectCallbacks } from '../inspect/inspect-callbacks.ts'
import { type Definition, parseDefinition } from '../language/definition.ts'
import type { Program } from '../language/program.ts'
import { trace } from '../language/trace.ts'
import type { Problems } from './problems.ts'

export interface LoadedAction {
  file: string
  definition: Definition
  program: Program
}

const virtualModules = { 'acta-server': publicApi, kysely, zod }

/** Reads `dir/actions/*.ts` afresh. What is wrong goes to `problems`, and the rest is returned. */
export async function loadActions(dir: string, problems: Problems): Promise<LoadedAction[]> {
  const files = listActionFiles(dir)
  const sources = new Map<string, string>()
  const { transform } = createJiti(import.meta.url, { fsCache: false, interopDefault: false })
  const jiti = createJiti(import.meta.url, {
    virtualModules,
    fsCache: false,
    moduleCache: false,
    interopDefault: false,
    transform: (options) => {
      if (options.filename) sources.set(options.filename, options.source)
      return { code: transform(options) }
    },
  })

  const actions = new Map<string, LoadedAction>()
  for (const file of files) {
    const exported = await jiti.import<{ default?: unknown }>(file).then(listExported, (error: unknown) => {
      problems.addError({ file }, error)
      return []
    })
    for (const given of exported) {
      try {
        if (given === undefined) throw new UserError(noDefaultExport)
        const definition = parseDefinition(given)
        const rival = actions.get(definition.name)
        if (rival) throw new UserError(`${rival.file} has an action of the same name. Rename one.`)
        actions.set(definition.name, { file, definition, program: trace(definition) })
      } catch (error) {
        problems.addError({ file, action: (given as { name?: string } | undefined)?.name }, error)
      }
    }
  }

  for (const [file, source] of sources) {
    if (!files.includes(file) && file.includes(`${sep}node_modules${sep}`)) continue
    for (const { line, message } of inspectCallbacks(file, source)) problems.add({ file, line }, message)
  }
  return [...actions.values()]
}

const listExported = (module: { default?: unknown }): unknown[] => [module.default].flat()

const noDefaultExport =
  'The file must default-export an action or an array of them: export default defineAction({ … }). ' +
  'Keep shared code outside actions/, or in a file whose name starts with _.'

function listActionFiles(dir: string): string[] {
  const folder = resolve(dir, 'actions')
  if (!existsSync(folder)) throw new UserError(`There is no folder ${folder}. A project is a folder with actions/*.ts.`)
  return readdirSync(folder)
    .filter((name) => /^[^._].*\.m?ts$|^.\.m?ts$/.test(name) && !/\.(d|test|spec)\.m?ts$/.test(name))
    .sort()
    .map((name) => realpathSync(join(folder, name)))
}
