import { readConfig } from '../src/cli/config.ts'
import { assembleApi } from '../src/cli/serve/serve-api.ts'
import type { Service } from '../src/cli/serve/service.ts'

/** The OpenAPI document of the built-in operations, as JSON. It needs no database. */
export async function builtInDocument(): Promise<string> {
  // Declaring the operations only keeps references to the service's parts, so any call on one may do nothing.
  const inert: object = new Proxy(() => {}, { get: (_, name) => (name === 'then' ? undefined : inert) })
  const { env } = process
  process.env = { PATH: process.env.PATH, DATABASE_URL: 'postgres://unused.invalid/unused' }
  const given = { config: readConfig(), stopRequested: new Promise(() => {}) }
  process.env = env
  const service = { ...given, database: inert, listener: inert, log: inert, faults: inert }
  const { app } = await assembleApi(service as unknown as Service)
  await app.ready()

  return JSON.stringify(app.swagger())
}
