import { readFileSync } from 'node:fs'
import { join } from 'node:path'

/** The folder that holds package.json. `src/` and `dist/` lie at the same depth, so this is right in both. */
export const packageRoot: string = join(import.meta.dirname, '../../')

export const manifest: { version: string; description: string } = JSON.parse(
  readFileSync(join(packageRoot, 'package.json'), 'utf8'),
)
