import type { Browser } from 'playwright-core'
import { chromiumPath, launchBrowser } from '../../test/support/chromium.ts'
import { acta, actaContender } from '../contenders/acta.ts'
import type { Fixtures } from '../harness/fixtures.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'
import { runProgram, startService } from '../harness/processes.ts'
import { fillHistory } from '../history/fill.ts'

const targetMs = 1000

/** An address, and a text that shows only once its data has. A view without one is timed until nothing is loading. */
type View = [path: string, shows?: string]

const viewsOf = (id: string): View[] => [
  ['/', 'charge_with_state'],
  ['/actions', 'charge_with_state'],
  ['/actions/charge_with_state', 'covered'],
  ['/executions', 'agent-1'],
  ['/executions?status=failed', 'The balance is too low.'],
  ['/executions?caller_id=agent-7&action=charge_with_state', 'user_id'],
  [`/executions/${id}`, 'State, version'],
  ['/approvals', 'Nothing awaits approval'],
  ['/states', 'account-'],
  ['/states/account-7', 'ledger_id'],
  [`/traces/${id.replaceAll('-', '')}`, 'charge_with_state'],
  ['/tasks'],
  ['/memory'],
  ...['agents', 'keys', 'projects', 'schedules', 'dead-letters'].map((tab): View => [`/settings/${tab}`]),
]

/** From navigation, with an empty cache, by the page's own clock. */
async function timeView(browser: Browser, url: string, key: string, [path, shows = '']: View): Promise<number> {
  await using context = await browser.newContext()
  await context.addInitScript(`
    sessionStorage.setItem('acta-key', ${JSON.stringify(key)})
    window.shown = new Promise(function check(resolve, reject) {
      const main = document.querySelector('main')
      const isLoaded = main?.querySelector('h1') && !main.querySelector('[aria-label=Loading]')
      if (isLoaded && main.textContent.includes(${JSON.stringify(shows)})) resolve(performance.now())
      else if (performance.now() > 20000) reject(new Error(location.href + ' shows only: ' + main?.textContent))
      else requestAnimationFrame(() => check(resolve, reject))
    })`)
  const page = await context.newPage()
  const refusals: string[] = []
  page.on('response', (response) => response.status() >= 400 && refusals.push(response.url()))
  await page.goto(`${url}/console${path}`, { waitUntil: 'commit' })
  const ms = await page.evaluate<number>('window.shown')
  if (refusals.length > 0) throw new Error(`${path} could not read ${refusals.join(', ')}.`)
  return ms
}

export async function measureConsole(fixtures: Fixtures, { executions, rounds }: Options): Promise<void> {
  if (!chromiumPath) return console.log('\nThe console was not measured: there is no `chromium` on the PATH.')

  await using stack = new AsyncDisposableStack()
  const database = stack.use(await fixtures.copy(actaContender('acta, console', 1), 'state', 0))
  const create = ['keys', 'create', '--tenant', 'bench', '--agent', 'viewer', '--scope', 'admin', '--json']
  const { key } = JSON.parse(await runProgram(acta(database.url, ...create))) as { key: string }
  const url = stack.use(await startService(acta(database.url, 'api'), 'api ready')).url as string
  stack.use(await startService(acta(database.url, 'worker'), 'worker ready'))
  const views = viewsOf(await fillHistory(database.url, executions))
  const browser = stack.use(await launchBrowser())
  // So that the first view does not pay for the browser's start.
  await timeView(browser, url, key, ['/approvals'])

  const rows: string[][] = []
  for (const view of views) {
    const times: number[] = []
    for (let round = 0; round < rounds; round++) times.push(await timeView(browser, url, key, view))
    const [median = 0, most] = [50, 100].map((percent) => percentile(times, percent))
    const name = view[0].replace(/[\da-f-]{32,}$/, 'ID')
    console.error(`console ${name}: ${formatNumber(median)} ms`)
    rows.push([`\`${name}\``, formatNumber(median), formatNumber(most), median <= targetMs ? 'met' : 'missed'])
  }
  const title = `Console view, ${executions.toLocaleString('en-US')} executions`
  console.log(`\n${markdownTable([title, 'Median ms', 'Most', 'Within 1 s'], rows)}`)
}
