import { createLogger, FaultLog } from '../../base/log.ts'
import { openDatabase } from '../../db/database.ts'
import { Listener } from '../../db/listener.ts'
import type { OnClose } from '../../db/throw-away-database.ts'
import { type Config, readConfig } from '../config.ts'
import { runApi } from './serve-api.ts'
import { runWorker, workerPoolSize } from './serve-worker.ts'
import type { Service } from './service.ts'

interface ServerOptions extends Pick<Service, 'models'> {
  logLevel?: Config['LOG_LEVEL']
}

/** Runs a worker and the API in this process, and returns the API's address. */
export async function startServers(
  url: string,
  onClose: OnClose,
  { models, logLevel = 'warn' }: ServerOptions = {},
): Promise<string> {
  const config = readConfig({ DATABASE_URL: url, PORT: '0', ACTA_SHUTDOWN_SECONDS: '0' })

  function start<Ready>(
    name: string,
    poolSize: number,
    run: (service: Service, onReady: (ready: Ready) => void) => Promise<void>,
  ): Promise<Ready> {
    const log = createLogger(name, logLevel)
    const faults = new FaultLog(log)
    const database = openDatabase({ url, poolSize })
    const listener = new Listener(url, database, faults)
    onClose(() => listener.stop().then(() => database.close()))
    return new Promise((ready, failed) => {
      const { promise: stopRequested, resolve: stop } = Promise.withResolvers<void>()
      const running = run({ config, database, listener, log, faults, stopRequested, models }, ready)
      running.catch(failed)
      onClose(() => {
        stop()
        return running
      })
    })
  }

  await start<void>('worker', workerPoolSize(config), runWorker)
  return start<string>('api', config.ACTA_POOL_SIZE, runApi)
}
