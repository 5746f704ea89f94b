import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'

export { chromiumPath, launchBrowser } from '../support/chromium.ts'

const axeSource = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')

/**
 * Opens `/console` + path, signed in with the client's key if it has one. The test then fails on a console error, a
 * breach of the Content-Security-Policy or a request to another host. Chromium logs each 4xx answer as an error, so a
 * test names those that it causes in `refusals`.
 */
export async function openConsole(
  browser,
  { url, key },
  path = '',
  { refusals = [], phone = false, dark = false } = {},
) {
  const context = await browser.newContext({
    viewport: phone ? { width: 390, height: 800 } : { width: 1280, height: 860 },
    colorScheme: dark ? 'dark' : 'light',
    reducedMotion: 'reduce',
    permissions: ['clipboard-read', 'clipboard-write'],
  })
  context.setDefaultTimeout(30_000)
  const faults = []
  onTestFinished(async () => {
    const found = [...faults]
    await context.close()
    expect(found).toEqual([])
  })
  const page = await context.newPage()
  page.on('pageerror', (error) => faults.push(error.stack))
  page.on('console', (message) => {
    const isExpected = refusals.some((status) => message.text().includes(`a status of ${status}`))
    if (message.type() === 'error' && !isExpected) faults.push(`${message.text()} at ${message.location().url}`)
  })
  page.on('request', (request) => request.url().startsWith(`${url}/`) || faults.push(`Requested ${request.url()}`))
  if (key) await page.addInitScript((saved) => sessionStorage.setItem('acta-key', saved), key)
  await page.goto(`${url}/console${path}`)
  return page
}

/** Checks the view as it stands: no serious axe finding, and no sideways scroll. CONSOLE_SHOTS names a folder for its picture. */
export async function checkView(page, name) {
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' })
  await page.evaluate(axeSource)
  // Polled, since a colour has too little contrast while it fades in.
  await expect
    .poll(
      () =>
        page.evaluate(async () => {
          const { violations } = await axe.run({ resultTypes: ['violations'], preload: false })
          return violations
            .filter(({ impact }) => impact === 'serious' || impact === 'critical')
            .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`))
        }),
      { timeout: 15_000, interval: 300 },
    )
    .toEqual([])
  if (process.env.CONSOLE_SHOTS)
    await page.screenshot({ path: join(process.env.CONSOLE_SHOTS, `${name}.png`), fullPage: true })
  await expect
    .poll(() => page.evaluate(() => document.documentElement.scrollWidth - innerWidth), { timeout: 15_000 })
    .toBeLessThanOrEqual(0)
}
