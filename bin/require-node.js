// Runs on any Node, before code that an old one would fail on with a misleading error.
import { readFileSync } from 'node:fs'

const { engines } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'))
const least = Number(engines.node.replace('>=', ''))

if (Number.parseInt(process.versions.node, 10) < least) {
  console.error(`Acta needs Node ${least} or later, and this is Node ${process.versions.node}.`)
  process.exit(1)
}
