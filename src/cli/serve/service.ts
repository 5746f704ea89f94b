import type { FastifyInstance } from 'fastify'
import { createLogger, FaultLog, type Logger } from '../../base/log.ts'
import { UserError } from '../../base/user-error.ts'
import { checkConnection, flushesToDisk } from '../../db/check-database.ts'
import { type Database, openDatabase } from '../../db/database.ts'
import { Listener } from '../../db/listener.ts'
import type { ChatModels } from '../../models/chat.ts'
import type { Config } from '../config.ts'
import { withDatabase } from '../connect.ts'

export interface Service {
  config: Config
  database: Database
  listener: Listener
  log: Logger
  faults: FaultLog
  /** In place of the providers that `config` names. */
  models?: ChatModels | undefined
  /** Resolves on SIGTERM or SIGINT, or when the process that forked this one is gone. */
  stopRequested: Promise<void>
}

/** What the API and the worker share: checked settings, a pool, a listener, a log, and the signal to stop. */
export async function runService(
  name: string,
  config: Config,
  poolSize: number,
  serve: (service: Service) => Promise<void>,
): Promise<void> {
  const log = createLogger(name, config.LOG_LEVEL)
  const faults = new FaultLog(log)
  const stopRequested = new Promise<void>((resolve) => {
    for (const event of ['SIGTERM', 'SIGINT', 'disconnect']) process.on(event, () => resolve())
    if (process.send && !process.connected) resolve()
  })
  if (config.DATABASE_DIRECT_URL) {
    const direct = openDatabase({ url: config.DATABASE_DIRECT_URL })
    await checkConnection(direct, 'DATABASE_DIRECT_URL').finally(() => direct.close())
  }
  await withDatabase(
    async (database) => {
      if (!(await flushesToDisk(database))) log.warn('fsync is off: a power cut can lose what Acta reported as done')
      const listener = new Listener(config.DATABASE_DIRECT_URL ?? config.DATABASE_URL, database, faults)
      await serve({ config, database, listener, log, faults, stopRequested })
      await listener.stop()
    },
    { poolSize },
  )
  log.info(`${name} stopped`)
  if (process.connected) process.disconnect?.()
}

/** Returns the address that it listens on. */
export async function listen(app: FastifyInstance, host: string, port: number, setting: string): Promise<string> {
  await app.ready()
  return app.listen({ host, port, backlog: 4096 }).catch((error: Error) => {
    throw new UserError(`Cannot listen on HOST and ${setting}: ${error.message}`)
  })
}
