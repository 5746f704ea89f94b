import { rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { findViolations } from './checks.ts'

const examplesShown = 5

/** Prints each check's verdict, and returns the number of violations. `dir` is kept only if there are any. */
export async function report(evidence, dir) {
  const violations = findViolations(evidence)
  for (const [check, found] of Object.entries(violations)) {
    console.log(`${check}: ${found.length === 0 ? 'holds' : `${found.length} violations`}`)
    for (const violation of found.slice(0, examplesShown)) console.log(`  ${violation}`)
  }
  const count = Object.values(violations).flat().length
  if (count > 0) {
    for (const [name, rows] of Object.entries({ ...evidence, violations })) {
      await writeFile(join(dir, `${name}.json`), JSON.stringify(rows))
    }
    console.log(`The evidence, the logs and the data are kept in ${dir}`)
  } else await rm(dir, { recursive: true })
  return count
}
