import { fileURLToPath } from 'node:url'
import { createFixtures, type Fixtures } from '../harness/fixtures.ts'
import { formatNumber } from '../harness/format.ts'
import { startService } from '../harness/processes.ts'
import type { Bench } from '../suites.ts'
import { compareUnder, timeStatement } from './compare.ts'

/** Relaying and waking add the rest of a millisecond. */
const HOLD_MS = 0.8
const script = fileURLToPath(new URL('delaying-proxy.ts', import.meta.url))

export async function compareFarAway({ serverUrl, options }: Bench): Promise<void> {
  const { hostname, port } = new URL(serverUrl)
  await using proxy = await startService({ script, args: [hostname, port || '5432', `${HOLD_MS}`] }, 'proxy ready')
  const far = (url: string): string => Object.assign(new URL(url), { host: new URL(proxy.url as string).host }).href

  const near = await timeStatement(serverUrl, 'select')
  const distant = await timeStatement(far(serverUrl), 'select')
  console.log(
    `\n## Far database\n\n- A round trip takes ${formatNumber(distant)} ms, against ${formatNumber(near)} ms without the proxy (medians, measured)`,
  )

  await using fixtures = createFixtures(serverUrl)
  const copy: Fixtures['copy'] = async (...cell) => {
    const database = await fixtures.copy(...cell)
    return { ...database, url: far(database.url) }
  }
  await compareUnder('far-database', { ...fixtures, copy }, options)
}
