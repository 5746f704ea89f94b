import type { ChatModels } from '../models/chat.ts'

export interface ApiAnswer<Body> {
  ok: boolean
  body: Body
}

/** A running Acta, on a fresh copy of the eval's data. */
export interface Stage {
  /** Calls the API with an admin's key. */
  request<Body>(method: string, path: string, body: object): Promise<ApiAnswer<Body>>
  /** Runs one statement as the database's owner. */
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>
}

/** Opens a stage for task number `index`, whose worker asks `models`, and removes it after `use`. */
export type WithStage = <Result>(
  index: number,
  models: ChatModels,
  use: (stage: Stage) => Promise<Result>,
) => Promise<Result>
