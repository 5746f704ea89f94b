#!/usr/bin/env node
import './require-node.js'
import { existsSync } from 'node:fs'

if (existsSync(new URL('../dist/cli/main.js', import.meta.url))) {
  await import('../dist/cli/main.js')
} else {
  console.error(
    'Acta is not built. In a checkout, run `npm run build`. ' +
      'An install from git needs its `prepare` script: allow that, or install the tarball from `npm pack`.',
  )
  process.exitCode = 1
}
