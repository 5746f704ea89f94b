import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { FaultLog } from '../base/log.ts'
import { chore, type Loop } from '../base/loop.ts'
import { nearestName } from '../base/nearest.ts'
import type { Database } from '../db/database.ts'
import type { Listener } from '../db/listener.ts'
import { type Caller, hasScope, mayCall, requireMayCall } from '../identity/caller.ts'
import type { ActionVersion } from './action-version.ts'
import { createInputCheck } from './schema/check-input.ts'

export interface DeployedAction extends ActionVersion {
  checkInput(value: unknown): Record<string, unknown>
}

interface CatalogRow {
  name: string
  action_id: number
  removed: boolean
  /** Null for a version that this process has already. */
  version: ActionVersion | null
}

const pollMs = 1000

const versionColumns = sql`action_id, name, version, description, input_schema, output_schema, contract, read_only, timeout_ms`

function withCheck(version: ActionVersion): DeployedAction {
  return { ...version, checkInput: createInputCheck(version.input_schema) }
}

/** Any version, current or not. */
export async function readVersion(database: Database, actionId: number): Promise<DeployedAction | undefined> {
  const [version] = await database.asEngine(
    sql<ActionVersion>`select ${versionColumns} from acta.actions where action_id = ${actionId}`,
  )
  return version && withCheck(version)
}

/** The API's copy of the deployed actions. A deploy replaces it whole, so no request sees half of one. */
export class Catalog {
  readonly #database: Database
  readonly #polling: Loop
  #actions = new Map<string, DeployedAction | 'removed'>()
  #loading: Promise<void> = Promise.resolve()
  #nextLoad: Promise<void> | undefined

  constructor(database: Database, listener: Listener, faults: FaultLog) {
    this.#database = database
    this.#polling = chore(faults, 'Could not read the deployed actions', pollMs, () => this.reload())
    listener.on('acta_catalog', () => this.#polling.wake())
  }

  async start(): Promise<void> {
    await this.reload()
    this.#polling.start()
  }

  stop(): Promise<void> {
    return this.#polling.stop()
  }

  has(name: string): boolean {
    return this.#actions.has(name)
  }

  all(): DeployedAction[] {
    return [...this.#actions.values()].filter((action) => action !== 'removed')
  }

  callableBy(caller: Caller): DeployedAction[] {
    return this.all().filter((action) => mayCall(caller, action.name))
  }

  /** The read scope shows every action, whether or not the key may call it. */
  visibleTo(caller: Caller): DeployedAction[] {
    return hasScope(caller, 'read') ? this.all() : this.callableBy(caller)
  }

  /** Looks again before it refuses, so that an action can be called as soon as its deploy returns. */
  async find(name: string, caller: Caller, purpose: 'call' | 'describe' = 'call'): Promise<DeployedAction> {
    if (purpose === 'call' || !hasScope(caller, 'read')) requireMayCall(caller, name)
    if (typeof this.#actions.get(name) !== 'object') await this.reload()
    const action = this.#actions.get(name)
    if (action === 'removed') throw new ActaError('action_removed', `Action "${name}" has been removed.`)
    if (action) return action
    const similar = nearestName(
      name,
      this.callableBy(caller).map((known) => known.name),
    )
    throw new ActaError(
      'action_not_found',
      `There is no action "${name}".${similar ? ` The nearest is "${similar}".` : ''}`,
    )
  }

  /** Resolves after a read that began after this call. Concurrent callers share one. */
  reload(): Promise<void> {
    const load = (): Promise<void> => {
      this.#nextLoad = undefined
      this.#loading = this.#load()
      return this.#loading
    }
    this.#nextLoad ??= this.#loading.then(load, load)
    return this.#nextLoad
  }

  async #load(): Promise<void> {
    const known = new Map<number, DeployedAction>()
    for (const action of this.#actions.values()) if (action !== 'removed') known.set(action.action_id, action)
    const rows = await this.#database.asEngine(sql<CatalogRow>`
      select name, action_id, removed_at is not null as removed, (
        select to_json(stored) from (
          select ${versionColumns} from acta.actions
          where action_id = head.action_id and head.removed_at is null and head.action_id <> all (${[...known.keys()]})
        ) stored) as version
      from acta.current_actions head order by name`)
    this.#actions = new Map(
      rows.map(({ name, action_id, removed, version }) => {
        const action = version ? withCheck(version) : known.get(action_id)
        return [name, removed || !action ? 'removed' : action]
      }),
    )
  }
}
