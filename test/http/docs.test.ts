import { expect, onTestFinished, test } from 'vitest'
import { chromiumPath, launchBrowser } from '../console/support.ts'
import { openBank } from '../support/bank.ts'

test.skipIf(!chromiumPath)("/docs needs no other host, and shows and executes a key's own actions", async () => {
  const bank = await openBank()
  onTestFinished(() => bank.close())
  await bank.startWorker()
  const { key } = await bank.clientFor({ actions: ['echo'] })
  const browser = await launchBrowser()
  onTestFinished(() => browser.close())

  const page = await browser.newPage()
  const faults = []
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()))
  page.on('pageerror', (error) => faults.push(error.message))
  await page.route(
    (url) => url.origin !== bank.api.url,
    (route) => {
      faults.push(route.request().url())
      return route.abort()
    },
  )
  const click = (name) => page.getByRole('button', { name, exact: true }).click()
  const operation = (action) => page.locator(`[data-path="/actions/${action}/execute"]`)

  await page.goto(`${bank.api.url}/docs`)
  await operation('{name}').waitFor()
  expect(await operation('echo').count()).toBe(0)

  await click('Authorize')
  await page.locator('.auth-container input').fill(key)
  await click('Apply credentials')
  await click('Close')
  await operation('echo').click()
  expect(await operation('withdraw').count()).toBe(0)

  await click('Try it out')
  await page.getByPlaceholder('wait').fill('30')
  await page.locator('textarea.body-param__text').fill('{}')
  await click('Execute')
  expect(await page.locator('.live-responses-table').innerText()).toContain('"status": "success"')

  await click('Authorize')
  await click('Remove authorization')
  await operation('echo').waitFor({ state: 'detached' })
  expect(faults).toEqual([])
})
