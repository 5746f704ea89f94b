import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { bankProject } from './bank.ts'

/** A copy of the bank's actions, with each file rewritten. */
export function rewrittenProject(rewrite) {
  const dir = mkdtempSync(join(tmpdir(), 'acta-bank-'))
  onTestFinished(() => rmSync(dir, { recursive: true }))
  mkdirSync(join(dir, 'actions'))
  for (const name of readdirSync(join(bankProject, 'actions'))) {
    writeFileSync(join(dir, 'actions', name), rewrite(readFileSync(join(bankProject, 'actions', name), 'utf8')))
  }
  return dir
}
