// Runs before anything is installed, so it is plain JavaScript and uses Node's own modules only.
import '../bin/require-node.js'
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const root = new URL('../', import.meta.url)
const readJson = (path) => JSON.parse(readFileSync(new URL(path, root), 'utf8'))

function isInstalled([folder, locked]) {
  // Optional packages include every other platform's binaries.
  if (folder === '' || locked.optional) return true
  const manifest = `${folder}/package.json`
  return existsSync(new URL(manifest, root)) && readJson(manifest).version === locked.version
}

// npm writes this file last, so an interrupted install lacks it.
const finished = existsSync(new URL('node_modules/.package-lock.json', root))

if (!finished || !Object.entries(readJson('package-lock.json').packages).every(isInstalled)) {
  console.error('Installing dependencies.')
  // The log level is named because an outer `npm run --silent` would hide why an install failed.
  const flags = ['--loglevel=error', '--no-save', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']
  process.exitCode = spawnSync('npm', ['install', ...flags], { cwd: root, stdio: 'inherit' }).status ?? 1
}
