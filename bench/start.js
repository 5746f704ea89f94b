// Runs main.ts on Node 24, which the peers need. Plain JavaScript, because Node 20 must be able to run this file.
import { spawnSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))

function installNode24() {
  const prefix = path('../.acta/node24')
  // Written last, so that an interrupted install is not taken for a whole one.
  const marker = `${prefix}/.complete`
  if (!existsSync(marker)) {
    console.error('Installing Node 24 from conda-forge. This happens once.')
    const channel = ['--override-channels', '--channel', 'conda-forge']
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, 'nodejs=24']
    if (spawnSync('micromamba', args, { stdio: ['ignore', 2, 2] }).status !== 0) {
      console.error('The benchmark needs Node 24 or later, or a working micromamba to install it with.')
      process.exit(1)
    }
    writeFileSync(marker, '')
  }
  return `${prefix}/bin/node`
}

function run(command, args, options) {
  const { status, error } = spawnSync(command, args, options)
  if (error) throw error
  if (status !== 0) process.exit(status ?? 1)
}

const node = Number.parseInt(process.versions.node, 10) >= 24 ? process.execPath : installNode24()
const npmFlags = ['--no-save', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']
run('npm', ['install', ...npmFlags], { cwd: path('.'), stdio: ['ignore', 'ignore', 2] })

// Ctrl-C reaches the benchmark too. Stay until it has cleaned up.
process.on('SIGINT', () => {})
run(node, [path('main.ts'), ...process.argv.slice(2)], { stdio: 'inherit' })
