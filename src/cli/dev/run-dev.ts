import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { deploy, formatDeployReport } from '../../actions/deploy/deploy.ts'
import { UserError } from '../../base/user-error.ts'
import { checkConnection } from '../../db/check-database.ts'
import { freePort } from '../../db/cluster/free-port.ts'
import { startCluster } from '../../db/cluster/start-cluster.ts'
import { type Database, openDatabase } from '../../db/database.ts'
import { migrate } from '../../db/migrate.ts'
import { createSignInToken } from '../../identity/sign-in-links.ts'
import { type Config, readConfig } from '../config.ts'
import { applySchema } from './apply-schema.ts'
import { startChild } from './child.ts'
import { devKey } from './dev-key.ts'
import { Lifetime } from './lifetime.ts'
import { createPrivateFolder, writeSecret } from './private-files.ts'
import { sampleCall } from './sample-call.ts'
import { watchProject } from './watch-project.ts'

/** Serves the project in `dir` until a signal comes or a part fails. */
export async function runDev(dir: string, demo: boolean): Promise<never> {
  const lifetime = new Lifetime()
  await start(dir, demo, lifetime).catch((error: unknown) => lifetime.end(error))
  await lifetime.ended
  await lifetime.parts.disposeAsync()
  if (lifetime.fault) throw lifetime.fault
  // Exiting closes the connections, and so rolls back a migration or deploy that was under way.
  process.exit(0)
}

async function start(dir: string, demo: boolean, lifetime: Lifetime): Promise<void> {
  const givenUrl = process.env.DATABASE_URL
  // The other settings are checked before a private database, and so its address, exists.
  const config = readConfig({ ...process.env, DATABASE_URL: givenUrl || 'postgres://private' })
  if (!existsSync(join(dir, 'actions'))) {
    throw new UserError(`There is no folder ${join(dir, 'actions')}. Give acta dev a folder that holds actions/*.ts.`)
  }
  await checkAddress(config)
  const privateFolder = await createPrivateFolder(dir)
  const urlFile = join(privateFolder, 'database-url')
  const url = givenUrl || (await startPrivateDatabase(join(privateFolder, 'postgres'), urlFile, lifetime))

  const database = openDatabase({ url, poolSize: 2 })
  await lifetime.during(checkConnection(database, 'DATABASE_URL'))
  await lifetime.during(migrate(database))
  const schemaNotice = await lifetime.during(applySchema(url, dir))
  if (schemaNotice) console.log(schemaNotice)
  const key = await lifetime.during(devKey(database, join(privateFolder, 'key')))

  // A database that the user names may hold actions from elsewhere, so only the private one is pruned.
  const watcher = await watchProject(dir, () => deployAndReport(database, dir, !givenUrl, lifetime.signal))
  lifetime.parts.defer(watcher.close)
  await lifetime.during(watcher.run())

  // A direct address left in the environment would name some other database than the private one.
  const env = givenUrl ? process.env : { ...process.env, DATABASE_URL: url, DATABASE_DIRECT_URL: undefined }
  const apiUrl = await startServers(env, config, lifetime)
  await writeSecret(join(privateFolder, 'url'), apiUrl)
  const call = await lifetime.during(sampleCall(database, { url: apiUrl, key }))
  const token = await lifetime.during(createSignInToken(database, key))
  console.log(`
Acta is running, and deploys again when you save. Ctrl-C stops it.

  API       ${apiUrl}
  Console   ${apiUrl}/console#sign-in=${token}
  Docs      ${apiUrl}/docs
  Key       ${key}
  Database  ${givenUrl ? 'DATABASE_URL' : `private; its address is in ${urlFile}`}

${call}`)
  if (!demo) return
  const { startDemo } = await import('./demo/run-demo.ts')
  console.log(`\n${await lifetime.during(startDemo({ url: apiUrl, key, privateFolder, signal: lifetime.signal }))}`)
}

async function checkAddress({ HOST, PORT }: Config): Promise<void> {
  await freePort(HOST, PORT).catch(({ code, message }: NodeJS.ErrnoException) => {
    if (code !== 'EADDRINUSE') throw new UserError(`Cannot listen on HOST ${HOST}, PORT ${PORT}: ${message}`)
    throw new UserError(`Port ${PORT} is already in use, perhaps by another acta dev. Stop that, or set PORT.`)
  })
}

async function startPrivateDatabase(dir: string, urlFile: string, lifetime: Lifetime): Promise<string> {
  const cluster = await startCluster({ dir, signal: lifetime.signal, onNotice: console.log })
  lifetime.parts.defer(cluster.stop)
  cluster.exited.then(() => lifetime.end(new UserError(`PostgreSQL stopped. Its log is ${cluster.logFile}.`)))
  await writeSecret(urlFile, cluster.url)
  return cluster.url
}

async function deployAndReport(database: Database, dir: string, prune: boolean, stopping: AbortSignal): Promise<void> {
  try {
    console.log(formatDeployReport(await deploy(database, dir, { prune })))
  } catch (error) {
    // Stopping the database cuts a deploy short, which is no fault of the project's.
    if (stopping.aborted) return
    console.error(error instanceof UserError ? error.message : error)
    console.error('Nothing was deployed. Save a file to try again.')
  }
}

/** Returns the API's address once both processes are ready. */
async function startServers(env: NodeJS.ProcessEnv, config: Config, lifetime: Lifetime): Promise<string> {
  const level = env.LOG_LEVEL ? config.LOG_LEVEL : 'warn'
  const graceMs = (config.ACTA_SHUTDOWN_SECONDS + 10) * 1000
  // The API stops first, so that the worker can still finish what its waiting requests wait for.
  const ready = (['worker', 'api'] as const).map((name) => {
    const child = startChild(name, { env, level, graceMs })
    lifetime.parts.defer(child.stop)
    child.exited.then((how) => lifetime.end(new UserError(`acta ${name} stopped (${how}).`)))
    return child.ready
  })
  const [, api] = await lifetime.during(Promise.all(ready))
  return String(api?.url)
}
