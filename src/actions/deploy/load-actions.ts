import { isUtf8 } from 'node:buffer'
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { join, resolve, sep } from 'node:path'
import { createJiti, type Jiti } from 'jiti'
import * as kysely from 'kysely'
import * as zod from 'zod'
import { UserError } from '../../base/user-error.ts'
import { inspectCallbacks } from '../inspect/inspect-callbacks.ts'
import { type Definition, parseDefinition } from '../language/definition.ts'
import type { Program } from '../language/program.ts'
import * as publicApi from '../language/public-api.ts'
import { trace } from '../language/trace.ts'
import { readYamlActions, type YamlAction } from '../yaml/read-actions.ts'
import type { Problems } from './problems.ts'

export interface LoadedAction {
  file: string
  definition: Definition
  program: Program
}

const virtualModules = { 'acta-server': publicApi, kysely, zod }

/** Reads the files in `dir/actions` afresh. What is wrong goes to `problems`, and the rest is returned. */
export function loadActions(dir: string, problems: Problems): LoadedAction[] {
  const files = listActionFiles(dir)
  const jiti = createJiti(import.meta.url, { virtualModules, fsCache: false, moduleCache: true, interopDefault: false })
  const cachedBefore = new Set(Object.keys(jiti.cache))

  const actions = new Map<string, LoadedAction>()
  for (const file of files) {
    const sources: Partial<YamlAction>[] = /\.ya?ml$/i.test(file)
      ? readYamlActions(file, (line, message) => problems.add({ file, line }, message))
      : readExports(jiti, file, problems).map((given) => ({ given }))
    for (const { given, lineOf } of sources) {
      try {
        if (given === undefined) throw new UserError(noDefaultExport)
        const definition = parseDefinition(given)
        const rival = actions.get(definition.name)
        if (rival) throw new UserError(`${rival.file} has an action of the same name. Rename one.`)
        if (lineOf) problems.locateWith({ file, action: definition.name }, lineOf)
        actions.set(definition.name, { file, definition, program: trace(definition) })
      } catch (error) {
        const place = { file, action: (given as { name?: string } | undefined)?.name }
        if (lineOf) problems.add({ ...place, line: lineOf(error) }, (error as Error).message)
        else problems.addError(place, error)
      }
    }
  }

  const root = realpathSync(dir)
  for (const file of Object.keys(jiti.cache)) {
    const isPackage = file.replace(root, '').split(sep).includes('node_modules')
    if (cachedBefore.has(file) || isPackage) continue
    delete jiti.cache[file]
    if (!/\.[cm]?[jt]s$/.test(file)) continue
    const bytes = readFileSync(file)
    // The loader puts U+FFFD for such bytes, which would change the text in SQL unnoticed.
    if (!isUtf8(bytes)) problems.add({ file }, 'This is not UTF-8 text. Save the file as UTF-8.')
    else for (const { line, message } of inspectCallbacks(file, bytes.toString())) problems.add({ file, line }, message)
  }
  return [...actions.values()]
}

function readExports(jiti: Jiti, file: string, problems: Problems): unknown[] {
  try {
    if (!/\.m?[jt]s$/.test(file)) throw new UserError('Rename the file so that its extension is in lower case.')
    // jiti.import would leave JavaScript modules to Node, which can never forget one and read it again.
    return [(jiti(file) as { default?: unknown }).default].flat()
  } catch (error) {
    problems.addError({ file }, error)
    return []
  }
}

const noDefaultExport =
  'The file must default-export an action or an array of them: export default defineAction({ … }). ' +
  'Keep shared code outside actions/, or in a file whose name starts with _.'

function listActionFiles(dir: string): string[] {
  const folder = resolve(dir, 'actions')
  if (!existsSync(folder))
    throw new UserError(`There is no folder ${folder}. A project is a folder with actions/*.ts or *.yaml.`)
  return readdirSync(folder)
    .filter((name) => /^[^._].*\.(m?[jt]s|ya?ml)$/i.test(name) && !/\.(d|test|spec)\.m?[jt]s$/i.test(name))
    .sort()
    .map((name) => realpathSync(join(folder, name)))
}
