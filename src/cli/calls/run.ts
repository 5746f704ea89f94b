import { createHash } from 'node:crypto'
import { existsSync, readFileSync, realpathSync, renameSync, writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import stableStringify from 'safe-stable-stringify'
import { UserError } from '../../base/user-error.ts'
import { readRemote } from '../remote.ts'

interface Note {
  name: string
  started_at: string
  /** A hash of the API key, since another agent's idempotency keys are its own. */
  sender: string
  /** A hash of the file's calls, once all have succeeded. */
  completed?: string
  /** It skipped lines that may be new work. */
  doubted?: true
}

/** Later than this, the same file may as well be meant as new work. */
const resumesForMs = 24 * 3600 * 1000

const hash = (text: string): string => createHash('sha256').update(text).digest().toString('base64url', 0, 16)

/**
 * One pass through a file, with its reruns. By default it is named after the file, so a rerun anywhere repeats nothing.
 * The note beside the file is never needed for that. It only stops a rerun that may be meant as new work.
 */
export class Run {
  readonly #path: string
  readonly #note: Note
  readonly #content: string
  /** Whether a note vouches that calls made before belong to this piece of work. */
  readonly resumes: boolean
  readonly #seen = new Map<string, number>()

  constructor(file: string, name: string | undefined, content: string) {
    if (name !== undefined && !/^[\w.:-]{1,100}$/.test(name)) {
      throw new UserError('--run takes up to 100 letters, digits, dots, colons and dashes.')
    }
    this.#path = `${realpathSync(file)}.acta-run`
    this.#content = content
    const sender = hash(readRemote().key)
    const fresh = {
      name: name ?? `file-${hash(basename(file).normalize())}`,
      started_at: new Date().toISOString(),
      sender,
    }
    this.resumes = name === undefined && existsSync(this.#path)
    this.#note = this.resumes ? this.#resume(fresh) : fresh
    if (!this.resumes) this.#save()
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
    this.#note.completed = this.#content
    this.#save()
  }

  doubt(): void {
    this.#note.doubted = true
    this.#save()
  }

  #resume({ name, sender }: Note): Note {
    const note = this.#read()
    const stop = (reason: string): never => {
      throw new UserError(
        `This file's run of ${note.started_at} ${reason}. Nothing was sent. To make only the calls that this agent has not made in it, add --run ${note.name}. To make every call again, add --run with a new name.`,
      )
    }
    if (note.name !== name) stop('has another name')
    if (note.doubted) stop('skipped lines that may be new work')
    if (note.completed && note.completed !== this.#content) stop('is complete, and the file has changed since')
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

  #save(): void {
    const draft = `${this.#path}.${process.pid}`
    try {
      writeFileSync(draft, `${JSON.stringify(this.#note)}\n`, { flush: true })
      renameSync(draft, this.#path)
    } catch {
      // The folder may be read-only.
    }
  }
}
