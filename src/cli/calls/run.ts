import { createHash, randomUUID } from 'node:crypto'
import { existsSync, readFileSync, realpathSync, renameSync, writeFileSync } from 'node:fs'
import stableStringify from 'safe-stable-stringify'
import { UserError } from '../../base/user-error.ts'
import { readRemote } from '../remote.ts'

interface Note {
  name: string
  started_at: string
  /** A hash of the API key, since another agent's idempotency keys are its own. */
  sender: string
  complete: boolean
}

/** Later than this, the same file may as well be meant as new work. */
const resumesForMs = 24 * 3600 * 1000

const hash = (text: string): string => createHash('sha256').update(text).digest().toString('base64url', 0, 16)

/** One pass through a file, with its reruns. Its name is noted beside the file before anything is sent. */
export class Run {
  readonly #path: string
  readonly #note: Note
  readonly #isNamed: boolean
  readonly #seen = new Map<string, number>()

  constructor(file: string, name: string | undefined) {
    if (name !== undefined && !/^[\w.:-]{1,100}$/.test(name)) {
      throw new UserError('--run takes up to 100 letters, digits, dots, colons and dashes.')
    }
    this.#path = `${realpathSync(file)}.acta-run`
    this.#isNamed = name !== undefined
    const sender = hash(readRemote().key)
    const resumes = !this.#isNamed && existsSync(this.#path)
    this.#note = resumes
      ? this.#resume(sender)
      : { name: name ?? randomUUID(), started_at: new Date().toISOString(), sender, complete: false }
    // Exclusive, so that two first runs at once cannot each choose a name.
    if (!resumes) this.#save(!this.#isNamed)
  }

  get name(): string {
    return this.#note.name
  }

  /** Made of what a call says and how often that came before, so it survives any change to the other lines. */
  keyFor(action: string, input: unknown): string {
    const content = hash(stableStringify([action, input]))
    const occurrence = (this.#seen.get(content) ?? 0) + 1
    this.#seen.set(content, occurrence)
    return `file/${this.name}/${content}/${occurrence}`
  }

  complete(): void {
    this.#note.complete = true
    this.#save(false)
  }

  #resume(sender: string): Note {
    const note = this.#read()
    const stop = (reason: string): never => {
      throw new UserError(
        `This file's run of ${note.started_at} ${reason}. Nothing was sent. To make only the calls that this agent has not made in it, add --run ${note.name}. To make every call again, add --run with a new name.`,
      )
    }
    if (note.complete) stop('is complete')
    if (note.sender !== sender) stop('used another API key')
    if (Date.now() - Date.parse(note.started_at) > resumesForMs) stop('began over a day ago')
    return note
  }

  #read(): Note {
    try {
      const note: Note = JSON.parse(readFileSync(this.#path, 'utf8'))
      if (typeof note.name === 'string' && Date.parse(note.started_at)) return note
    } catch {}
    throw new UserError(`${this.#path} cannot be read. Name the run with --run.`)
  }

  #save(isFirst: boolean): void {
    const target = isFirst ? this.#path : `${this.#path}.${process.pid}`
    try {
      writeFileSync(target, `${JSON.stringify(this.#note)}\n`, { flag: isFirst ? 'wx' : 'w', flush: true })
      if (!isFirst) renameSync(target, this.#path)
    } catch (error) {
      // A named run needs no note, so it works in a read-only folder.
      if (this.#isNamed) return
      throw new UserError(`Cannot note the run (${(error as Error).message}). Name it with --run instead.`)
    }
  }
}
