import { fileURLToPath } from 'node:url'
import { ACTIONS } from '../calls/installations.ts'
import { acta, actaContender } from '../contenders/acta.ts'
import { openSession } from '../harness/databases.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'
import { runProgram, startService } from '../harness/processes.ts'

const project = fileURLToPath(new URL('.', import.meta.url))

async function deploy(url: string, stack: AsyncDisposableStack): Promise<void> {
  const program = acta(url, 'deploy', project, '--prune')
  await runProgram({ ...program, env: { ...program.env, BENCH_ACTIONS: String(ACTIONS) } })
  stack.defer(async () => {
    await using session = await openSession(url)
    const { found } = await session.row<{ found: number }>(
      `select count(*)::int as found from acta.actions where name like 'charge_with_fee%'`,
    )
    if (found !== ACTIONS) throw new Error(`The deploy left ${found} versions, expected ${ACTIONS}.`)
  })
}

interface Step {
  title: string
  /** In seconds. */
  target?: number
  /** What it leaves on the stack is not timed. */
  run(url: string, stack: AsyncDisposableStack): Promise<unknown>
}

const steps: Step[] = [
  { title: `Deploy ${ACTIONS} actions`, target: 5, run: deploy },
  { title: 'Deploy them again, unchanged', target: 5, run: deploy },
  ...['api', 'worker'].map((role): Step => {
    const run: Step['run'] = async (url, stack) => stack.use(await startService(acta(url, role), `${role} ready`))
    return { title: `Start \`acta ${role}\``, target: 1, run }
  }),
  { title: '`acta --help`', run: (url) => runProgram(acta(url, '--help')) },
]

export async function measureStart(fixtures: Fixtures, { rounds }: Options): Promise<void> {
  const contender = actaContender('acta, to start', 1)
  const timed = steps.map((step) => ({ ...step, seconds: [] as number[] }))
  for (let round = 1; round <= rounds; round++) {
    await using database = await fixtures.copy(contender, 'http64', 0)
    for (const { run, seconds } of timed) {
      await using stack = new AsyncDisposableStack()
      const start = performance.now()
      await run(database.url, stack)
      seconds.push((performance.now() - start) / 1000)
    }
  }
  const rows = timed.map(({ title, target, seconds }) => {
    const median = percentile(seconds, 50) as number
    return [
      title,
      `${formatNumber(median)} s`,
      ...(target ? [`${target} s`, median <= target ? 'Met' : 'Missed'] : ['', '']),
    ]
  })
  console.log(`\n${markdownTable(['Work', 'Measured', 'Target', 'Result'], rows)}`)
}
