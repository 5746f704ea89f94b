import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { openSync } from 'node:fs'
import { appendFile, chmod, chown, mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { serverAccount } from '../../../src/db/cluster/account.ts'
import { findBinaries } from '../../../src/db/cluster/find-binaries.ts'
import { queryOnce, synchronousStandby } from '../servers.ts'
import { until } from '../until.ts'

/** A primary and its synchronous standby, each on its host. `query` goes through a Unix socket, which no cut reaches. */
export async function startServers({ primary, standby }, dir, signal) {
  const home = join(dir, 'postgres')
  const account = await serverAccount(home)
  const binDir = await findBinaries({ account, major: Number(process.env.TEST_POSTGRES_MAJOR) || undefined })
  await chmod(dir, 0o711)
  async function makeFolder(path) {
    await mkdir(path, { mode: 0o700 })
    await chown(path, account.uid, account.gid)
    return path
  }
  await makeFolder(home)
  const run = (program, ...args) => promisify(execFile)(join(binDir, program), args, { ...account, cwd: home })

  async function start({ name, address, launcher }, settings) {
    const socket = await makeFolder(`${home}-${name}`)
    const all = { ...settings, max_connections: 300, listen_addresses: address, unix_socket_directories: socket }
    const [program, ...args] = [
      ...launcher,
      ...['setpriv', `--reuid=${account.uid}`, `--regid=${account.gid}`, '--clear-groups'],
      ...[join(binDir, 'postgres'), '-D', name],
      ...Object.entries(all).map(([setting, value]) => `--${setting}=${value}`),
    ]
    const log = openSync(join(dir, `${name}.log`), 'w')
    const server = spawn(program, args, { cwd: home, stdio: ['ignore', log, log] })
    const exited = once(server, 'exit')
    const urlOf = (database) => `postgres://postgres@/${database}?host=${socket}`
    const query = (text, database = 'postgres') => queryOnce(urlOf(database), text)
    await until(() => server.exitCode !== null || query('select').catch(() => false), signal)
    if (server.exitCode !== null) throw new Error(`The ${name} did not start: see its log.`)
    return { urlOf, query, stop: () => server.kill('SIGQUIT') && exited }
  }

  await run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync', 'primary')
  await appendFile(join(home, 'primary/pg_hba.conf'), 'host all,replication all samenet trust\n')
  // The kind of shared memory that ends with the run's namespace.
  const shared = { dynamic_shared_memory_type: 'sysv' }
  const first = await start(primary, { ...shared, synchronous_standby_names: 'standby' })
  const source = `--dbname=postgres://postgres@${primary.address}?application_name=standby`
  await run('pg_basebackup', source, '--pgdata=standby', '-R', '--checkpoint=fast', '--wal-method=fetch', '--no-sync')
  const second = await start(standby, shared)
  await until(async () => (await first.query(synchronousStandby)).length > 0, signal)
  return { primary: first, standby: second }
}
