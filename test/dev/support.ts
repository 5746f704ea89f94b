import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { findBinaries } from '../../src/db/cluster/find-binaries.ts'

/** False on a machine that has PostgreSQL only through Docker or TEST_DATABASE_URL. CI must never skip for that. */
export function canRunCluster(): Promise<boolean> {
  return findBinaries().then(
    () => true,
    () => Boolean(process.env.CI),
  )
}

/** A project in a fresh folder that only its owner can enter, removed after the test. */
export function makeProject(files: Record<string, string | Buffer>): string {
  const dir = mkdtempSync(join(tmpdir(), 'acta project '))
  onTestFinished(() => rmSync(dir, { recursive: true }))
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, file)), { recursive: true })
    writeFileSync(join(dir, file), text)
  }
  return dir
}
