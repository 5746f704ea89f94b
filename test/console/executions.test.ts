import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'
import { checkView, chromiumPath, launchBrowser, openConsole } from './support.ts'

describe.skipIf(!chromiumPath)('in a browser', { timeout: 120_000 }, () => {
  let bank
  let browser
  let admin
  beforeAll(async () => {
    ;[bank, browser] = await Promise.all([openBank(), launchBrowser()])
    admin = await bank.clientFor({ scopes: ['admin'] })
    await bank.startWorker()
  })
  afterAll(() => Promise.all([browser.close(), bank.close()]))

  const button = (within, name) => within.getByRole('button', { name, exact: true })
  async function confirm(page, name) {
    await button(page, name).click()
    await button(page.getByRole('dialog'), name).click()
  }

  test('a request cannot be approved by who asked, and a second person previews and approves it', async () => {
    const account_id = await bank.account(100)
    const { execution_id } = await admin.run('pay-guarded', { account_id, amount: 80 })
    const own = await openConsole(browser, admin, '/approvals', { phone: true, dark: true })
    await own.getByText('yours').waitFor()
    await checkView(own, 'approvals-phone')
    await own.getByRole('link', { name: 'pay-guarded' }).click()
    await own.getByText('This is your own request').waitFor()
    expect(await button(own, 'Approve').count()).toBe(0)
    await checkView(own, 'request-phone')

    const page = await openConsole(
      browser,
      await bank.clientFor({ agent: 'manager', scopes: ['approve'] }),
      '/approvals',
    )
    await page.getByRole('link', { name: 'pay-guarded' }).click()
    await page.getByText('entry_id').waitFor()
    await page.getByLabel('Note').fill('Checked by phone')
    await checkView(page, 'request')
    expect(await bank.balance(account_id)).toBe(100)
    await confirm(page, 'Approve')
    await page.getByText('success', { exact: true }).waitFor()
    expect((await admin.outcome(execution_id)).approval).toMatchObject({
      decided_by: 'manager',
      note: 'Checked by phone',
    })
    expect(await bank.balance(account_id)).toBe(20)
  })

  test('the list is live and filtered by its URL, markup stays text, and a rollback restores the state', async () => {
    const markup = '<img src=x onerror=alert(1)><b>bold</b>'
    const page = await openConsole(browser, admin, '/executions?action=label')
    await page.getByText('No execution matches').waitFor()
    await admin.run('label', { parcel: 'p', label: 'plain' })
    await admin.run('label', { parcel: 'p', label: markup })
    await page.getByText(markup).waitFor()
    await page.getByLabel('Status').selectOption('success')
    await page.waitForURL(/action=label&status=success/)
    await checkView(page, 'executions')
    await page.getByRole('row').filter({ hasText: markup }).getByRole('link').click()
    await page.getByText(`+   "label": "${markup}"`).waitFor()
    await page.getByText('-   "label": "plain"').waitFor()
    expect(await page.locator('main img, main b').count()).toBe(0)
    await checkView(page, 'execution')
    await confirm(page, 'Roll back')
    await page.getByText('+   "label": "plain"').waitFor()
    await page.goBack()
    await page.getByText('rolled back', { exact: true }).waitFor()
    expect(await button(page, 'Roll back').count()).toBe(0)
  })

  test('a failure is retried and a delayed call is cancelled', async () => {
    const account_id = await bank.account(0)
    const failed = await admin.run('pay', { account_id, amount: 5 })
    await bank.query('update accounts set balance = 5 where id = $1', [account_id])
    const delayed = await admin.submit(
      'pay',
      { account_id: await bank.account(9), amount: 1 },
      {},
      `?run_at=${new Date(Date.now() + 3_600_000).toISOString()}`,
    )
    const page = await openConsole(browser, admin, `/executions/${failed.execution_id}`, { phone: true, dark: true })
    await page.getByText('The balance is too low.').waitFor()
    await confirm(page, 'Retry')
    await page.getByText('Retry of').waitFor()
    await eventually(() => bank.balance(account_id)).toBe(0)
    await page.getByRole('link', { name: '← Executions' }).click()
    await page.getByRole('row').filter({ hasText: 'pending' }).waitFor()
    await checkView(page, 'executions-phone')
    await page.locator(`a[href$="${delayed}"]`).click()
    await confirm(page, 'Cancel')
    await page.getByText('Cancelled by teller.').waitFor()
  })
})
