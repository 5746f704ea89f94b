import { relative, sep } from 'node:path'
import { UserError } from '../../base/user-error.ts'

/** Gathers everything that is wrong, so that one deploy reports it all. */
export class Problems {
  readonly #reports = new Set<string>()
  readonly #locators = new Map<string, (message: string) => number>()

  /** For an action whose problems can be traced to a line from their text. */
  locateWith({ file, action }: { file: string; action: string }, lineOf: (message: string) => number): void {
    this.#locators.set(`${file} ${action}`, lineOf)
  }

  add({ file, line, action }: { file: string; line?: number; action?: string }, message: string): void {
    line ||= this.#locators.get(`${file} ${action}`)?.(message)
    const nearby = relative(process.cwd(), file)
    const path = nearby.startsWith(`..${sep}`) ? file : nearby
    const heading = `${path}${line ? `:${line}` : ''}${action ? `, action ${action}` : ''}`
    this.#reports.add(`${heading}\n${message.replace(/^/gm, '  ')}`)
  }

  /** An error thrown by an author's own code has the line in its stack. */
  addError(place: { file: string; action?: string }, error: unknown): void {
    const stack = error instanceof Error ? (error.stack ?? '') : ''
    const line = Number.parseInt(stack.split(`${place.file}:`)[1] ?? '', 10)
    this.add({ ...place, line }, error instanceof UserError ? error.message : String(error))
  }

  throwIfAny(): void {
    if (this.#reports.size > 0) throw new UserError([...this.#reports, 'Nothing was deployed.'].join('\n\n'))
  }
}
