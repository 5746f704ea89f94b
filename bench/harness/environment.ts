import { readFile } from 'node:fs/promises'
import { availableParallelism, cpus, loadavg, machine, totalmem, type } from 'node:os'
import { openSession } from './databases.ts'

const packages = ['..', 'graphile-worker', 'pg-boss', '@dbos-inc/dbos-sdk', 'fastify', 'pg']
const durability = ['fsync', 'synchronous_commit', 'full_page_writes']
const otherSettings = ['shared_buffers', 'max_wal_size']

/** Lists the hardware, versions and settings. Throws for a server whose commits are not durable. */
export async function describeEnvironment(serverUrl: string): Promise<string> {
  await using session = await openSession(serverUrl)
  const show = async (name: string): Promise<string> =>
    (await session.row<{ value: string }>('select current_setting($1) as value', [name])).value

  const settings: string[] = []
  for (const name of [...durability, ...otherSettings]) {
    const value = await show(name)
    if (value === 'off' && durability.includes(name)) throw new Error(`The benchmark needs ${name} on.`)
    settings.push(`${name} ${value}`)
  }

  return [
    `- ${cpus()[0]?.model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB, ` +
      `${type()} ${machine()}; load average ${loadavg()[0]?.toFixed(1)} at the start`,
    `- PostgreSQL ${await show('server_version')}: ${settings.join(', ')}`,
    `- Node ${process.versions.node}, ${(await Promise.all(packages.map(nameAndVersion))).join(', ')}`,
  ].join('\n')
}

async function nameAndVersion(folder: string): Promise<string> {
  const path = folder === '..' ? '../../package.json' : `../node_modules/${folder}/package.json`
  const manifest = await readFile(new URL(path, import.meta.url), 'utf8')
  const { name, version } = JSON.parse(manifest) as { name: string; version: string }
  return `${name} ${version}`
}
