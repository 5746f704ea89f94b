import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { chown, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { UserError } from '../../base/user-error.ts'
import { type ServerHome, spawnInHome } from './server-home.ts'

/** Not plain C, under which `lower()` and text search know only ASCII letters. */
const locale: string = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8'

/** Makes `data` and `password` in the home. `data` appears only once it is whole, so a killed run can be repeated. */
export async function createData(home: ServerHome): Promise<void> {
  const unfinished = join(home.path, 'data.new')
  const passwordFile = join(home.path, 'password')
  await mkdir(home.path, { recursive: true, mode: 0o700 })
  await rm(unfinished, { recursive: true, force: true })
  await writeFile(passwordFile, randomBytes(24).toString('hex'), { mode: 0o600 })
  if (home.account) {
    for (const path of [home.path, passwordFile]) await chown(path, home.account.uid, home.account.gid)
  }

  const initdb = spawnInHome(home, 'initdb', (path) => [
    `--pgdata=${path}/data.new`,
    `--pwfile=${path}/password`,
    '--username=postgres',
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    `--locale=${locale}`,
    '--lc-messages=C',
  ])
  const [code] = await once(initdb, 'exit')
  if (code !== 0) throw new UserError(`PostgreSQL could not create its data:\n${await readFile(home.logFile, 'utf8')}`)
  await rename(unfinished, join(home.path, 'data'))
}
