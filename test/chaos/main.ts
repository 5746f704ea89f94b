import { randomInt } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command } from 'commander'
import { faultKinds } from './faults.ts'
import { wholeNumber } from './options.ts'
import { report } from './report.ts'
import { runChaos } from './run.ts'

const options = new Command('npm run chaos --')
  .description("Runs bank transfers under faults, then checks the clients' log against the database.")
  .option('--seed <number>', 'fixes the transfers and the faults (default: random)', wholeNumber(0, 2 ** 31 - 1))
  .option('--executions <count>', 'transfers to make', wholeNumber(1, 500_000), 10_000)
  .option('--faults <count>', 'faults to spread among them', wholeNumber(0, 5000), 24)
  .parse()
  .opts()
options.seed ??= randomInt(2 ** 31)

const interruption = new AbortController()
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interruption.abort())

const struck = []
const seconds = () => (performance.now() / 1000).toFixed(0)

function onStrike({ kind, target }, { finished }) {
  struck.push(kind)
  console.log(`${seconds().padStart(4)} s, ${finished} finished: ${kind} ${target}`)
}

function summarise({ executions }, violations) {
  const succeeded = executions.filter(({ status }) => status === 'success').length
  const refused = executions.filter(({ error }) => error?.code === 'precondition_failed').length
  const outcomes = `${succeeded} succeeded, ${refused} refused, ${executions.length - succeeded - refused} other`
  const kinds = faultKinds.map((kind) => `${struck.filter((other) => other === kind).length} ${kind}`).join(', ')
  const counts = `${executions.length} executions (${outcomes}), ${struck.length} faults (${kinds})`
  return `Seed ${options.seed}: ${counts}, ${violations} violations, ${seconds()} s`
}

/** Returns the exit code. */
async function main(dir) {
  console.log(`Seed ${options.seed}: ${options.executions} executions, ${options.faults} faults`)
  const evidence = await runChaos({ ...options, dir, interrupted: interruption.signal, onStrike })
  const count = await report(evidence, dir)
  console.log(summarise(evidence, count))
  return count > 0 ? 1 : 0
}

const dir = await mkdtemp(join(tmpdir(), 'acta-chaos-'))
const code = await main(dir).catch(async (error) => {
  if (!interruption.signal.aborted) {
    console.error(error, `\nThe run broke off. Its logs are kept in ${dir}`)
    return 2
  }
  await rm(dir, { recursive: true })
  console.error('Interrupted; nothing was checked.')
  return 130
})
process.exit(code)
