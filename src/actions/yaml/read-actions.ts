import type { z } from 'zod'
import { type ActionDocument, actionDocument } from './document-schema.ts'
import { Fault, type Path } from './fault.ts'
import { Places } from './places.ts'
import { type Entry, type Report, readEntries } from './read-documents.ts'
import { toDefinition } from './to-definition.ts'

export interface YamlAction {
  /** What `defineAction` would be given. */
  given: unknown
  /** The line that an error in this action is about. Takes the error or its message. */
  lineOf(error: unknown): number
}

/** The actions of a YAML file. What is wrong with the file's form goes to `report`. */
export function readYamlActions(file: string, report: Report): YamlAction[] {
  let mistakes = 0
  const entries = readEntries(file, (line, message) => {
    mistakes++
    report(line, message)
  })
  if (entries.length + mistakes === 0) report(1, 'The file holds no action. Add one, or start its name with _.')
  return entries.flatMap((entry) => toAction(entry, report) ?? [])
}

function toAction({ value, lineOf }: Entry, report: Report): YamlAction | undefined {
  const reportFault = ({ path, message }: Fault): void => report(lineOf(path), message)
  const { error } = actionDocument.safeParse(value, {
    error: ({ input }) => (input === undefined ? 'is missing' : undefined),
  })
  if (error) return void faultsOf(error.issues, []).forEach(reportFault)

  const places = new Places(value)
  try {
    return {
      given: toDefinition(value as ActionDocument, places),
      lineOf: (error) =>
        lineOf(error instanceof Fault ? error.path : places.find(error instanceof Error ? error.message : `${error}`)),
    }
  } catch (error) {
    if (!(error instanceof Fault)) throw error
    return void reportFault(error)
  }
}

/** Of a union's forms, only the one of the same kind as what was written has something to say. */
export function faultsOf(issues: z.core.$ZodIssue[], parent: Path): Fault[] {
  return issues.flatMap((issue) => {
    const path = [...parent, ...(issue.path as Path)]
    if (issue.code === 'unrecognized_keys') return new Fault([...path, ...issue.keys.slice(0, 1)], issue.message)
    if (issue.code === 'invalid_key') return faultsOf(issue.issues, path)
    if (issue.code !== 'invalid_union') return new Fault(path, issue.message)
    const meant = issue.errors.filter((form) => otherKinds(form).length === 0)
    const deepest = meant.find((form) => form.some((inner) => inner.path.length > 0)) ?? meant[0]
    if (deepest) return faultsOf(deepest, path)
    return new Fault(path, `must be one of: ${issue.errors.flatMap(otherKinds).join(', ')}.`)
  })
}

/** The kinds of value that a form wanted, if it was given another. */
function otherKinds([issue]: z.core.$ZodIssue[]): string[] {
  if (issue?.path.length !== 0) return []
  if (issue.code === 'invalid_type') return [issue.expected]
  const isOther = issue.code === 'invalid_union' && issue.errors.every((form) => otherKinds(form).length > 0)
  return isOther ? issue.errors.flatMap(otherKinds) : []
}
