import { findBinaries } from '../../src/db/cluster/find-binaries.ts'

/** False on a machine that has PostgreSQL only through Docker or TEST_DATABASE_URL. CI must never skip for that. */
export function canRunCluster(): Promise<boolean> {
  return findBinaries().then(
    () => true,
    () => Boolean(process.env.CI),
  )
}
