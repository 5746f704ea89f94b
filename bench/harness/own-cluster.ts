import { mkdir, mkdtemp, rm } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { type ClusterOptions, startCluster } from '../../src/db/cluster/start-cluster.ts'

const clusterSettings = {
  fsync: 'on',
  synchronous_commit: 'on',
  max_connections: 400,
  shared_buffers: '512MB',
  // No checkpoint falls inside a measurement.
  max_wal_size: '4GB',
}

/** Resolves with its URL. The stack stops and removes it. */
export async function startOwnCluster(
  stack: AsyncDisposableStack,
  options: Pick<ClusterOptions, 'major' | 'env'> = {},
): Promise<string> {
  // Beside the project, since the temporary folder may be in memory, where fsync is free.
  const parent = fileURLToPath(new URL('../../.acta/', import.meta.url))
  await mkdir(parent, { recursive: true })
  const dir = stack.adopt(await mkdtemp(`${parent}bench-`), (path) => rm(path, { recursive: true }))
  const cluster = stack.adopt(await startCluster({ ...options, dir, settings: clusterSettings }), (started) =>
    started.stop(),
  )
  return cluster.url
}
