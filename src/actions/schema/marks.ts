import { isDeepStrictEqual } from 'node:util'
import { sql } from 'kysely'
import type { Database } from '../../db/database.ts'
import type { ActionVersion } from '../action-version.ts'
import { hasSensitiveField, maskBySchema, maskObject } from '../sensitive.ts'
import type { Secrets } from './secrets.ts'

type Version = Pick<ActionVersion, 'action_id' | 'name' | 'version' | 'input_schema' | 'output_schema'>

export interface MarkedCall {
  action: string
  action_version: number
  input: Record<string, unknown>
  output?: unknown
}

const known = new WeakMap<Database, Marks>()

/** The versions of actions that have a sensitive field. */
export class Marks {
  readonly #versions = new Map<string, Version[]>()
  #lastActionId = 0

  /** Asks only for versions that are new to this process, so a mark holds as soon as its deploy returns. */
  static async read(database: Database): Promise<Marks> {
    const marks = known.getOrInsertComputed(database, () => new Marks())
    const added = await database.asEngine(sql<Version>`
      select action_id, name, version, input_schema, output_schema from acta.actions
      where action_id > ${marks.#lastActionId} order by action_id`)
    for (const version of added) marks.#add(version)
    return marks
  }

  get actions(): string[] {
    return [...this.#versions.keys()]
  }

  has(action: string): boolean {
    return this.#versions.has(action)
  }

  /** Masks by the call's own version and by every later one, since a mark is often added after the fact. */
  mask(call: MarkedCall, secrets?: Secrets): Pick<MarkedCall, 'input' | 'output'> {
    let { input, output } = call
    for (const { version, input_schema, output_schema } of this.#versions.get(call.action) ?? []) {
      if (version < call.action_version) continue
      input = maskObject(input, input_schema, { secrets, strict: version === call.action_version })
      output = maskBySchema(output, output_schema, { secrets })
      // A text in the place of an object, as an agent may report it, can hold any of its fields.
      if (typeof output === 'string') output = maskBySchema(output, output_schema, { strict: true })
    }
    return { input, output }
  }

  /** For each action that marks a field of `input`, the last version that does. */
  lastMarking(input: unknown): Record<string, number> {
    const marking = [...this.#versions.values()]
      .flat()
      .filter(({ input_schema }) => !isDeepStrictEqual(maskBySchema(input, input_schema), input))
    return Object.fromEntries(marking.map(({ name, version }) => [name, version]))
  }

  #add(version: Version): void {
    // Concurrent reads return the same rows.
    if (version.action_id <= this.#lastActionId) return
    this.#lastActionId = version.action_id
    if (!hasSensitiveField(version.input_schema) && !hasSensitiveField(version.output_schema)) return
    this.#versions.getOrInsert(version.name, []).push(version)
  }
}
