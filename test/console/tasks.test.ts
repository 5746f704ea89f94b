import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { call, gate, openLoop } from '../agent/support.ts'
import { checkView, chromiumPath, launchBrowser, openConsole } from './support.ts'

const markup = '<img src=x onerror="throw 1"><b>bold</b>'

describe.skipIf(!chromiumPath)('in a browser', { timeout: 120_000 }, () => {
  let loop
  let browser
  let admin
  beforeAll(async () => {
    ;[loop, browser] = await Promise.all([openLoop(), launchBrowser()])
    await loop.startWorker()
    admin = { url: loop.bank.api.url, key: loop.bank.key }
  })
  afterAll(() => Promise.all([browser.close(), loop.close()]))

  test('a person follows a task, pauses it, redirects it and reads its trace', async () => {
    const account = await loop.bank.account()
    const [first, second, askedAgain] = [gate(), gate(), gate()]
    const goal = loop.goal(async (asked) => {
      if (JSON.stringify(asked).includes('Stop after one')) return { text: 'Deposited once.' }
      if (asked.step > 0) askedAgain.open()
      await (asked.step === 0 ? first : second).opened
      return { text: `Paying in. ${markup}`, ...call('deposit', { account_id: account, amount: 5 }) }
    })
    const agent = await loop.agent()
    const page = await openConsole(browser, admin, '/tasks')
    await page.getByText('No tasks yet').waitFor()
    await page.getByRole('button', { name: 'New task' }).click()
    await page.getByRole('dialog').getByLabel('Goal').fill(goal)
    await page.getByRole('dialog').getByLabel('Assignee').fill(agent)
    await page.getByRole('button', { name: 'Create' }).click()
    await page.getByRole('heading', { name: goal }).waitFor()

    first.open()
    await page.getByText(`Paying in. ${markup}`).waitFor()
    await page.getByText('Result of deposit').waitFor()
    await askedAgain.opened
    await page.getByRole('button', { name: 'Pause' }).click()
    await page.getByText('paused', { exact: true }).first().waitFor()
    await page.getByRole('button', { name: 'Redirect' }).click()
    await page.getByRole('dialog').getByLabel('Message').fill('Stop after one.')
    await page.getByRole('button', { name: 'Send' }).click()
    await page.getByRole('dialog').waitFor({ state: 'detached' })
    second.open()
    await page.getByRole('button', { name: 'Resume' }).click()
    await page.getByRole('heading', { name: 'Result' }).waitFor()
    await page.getByText('Message from teller: Stop after one.').waitFor()
    expect(await loop.bank.balance(account)).toBe(5)
    await checkView(page, 'task')

    await page.locator('a[href*="/traces/"]').click()
    await page.getByRole('button', { name: /calls deposit/ }).click()
    await page.getByRole('link', { name: 'Open the execution' }).waitFor()
    await checkView(page, 'trace')
  })

  test('a person stores, finds, edits, forgets and restores a memory', async () => {
    const page = await openConsole(browser, admin, '/memory', { phone: true, dark: true })
    await page.getByRole('button', { name: 'New memory' }).click()
    await page.getByRole('dialog').getByLabel('Text').fill(`Refunds take five days. ${markup}`)
    await page.getByRole('button', { name: 'Save' }).click()
    await page.getByText('Only teller').waitFor()
    await page.getByLabel('Search').fill('invoices')
    await page.getByText('Nothing matches').waitFor()
    await page.getByLabel('Search').fill('refund')
    await page.getByRole('link', { name: markup }).waitFor()
    await checkView(page, 'memories-phone')

    await page.getByRole('link', { name: markup }).click()
    await page.getByRole('button', { name: 'Edit' }).click()
    await page.getByRole('dialog').getByLabel('Text').fill('Refunds take two days.')
    await page.getByRole('dialog').getByLabel('Seen by').selectOption('team')
    await page.getByRole('button', { name: 'Save' }).click()
    await page.getByText('+ Refunds take two days.').waitFor()
    await checkView(page, 'memory-phone')
    await page.getByRole('button', { name: 'Forget' }).click()
    await page.getByText('Forgotten memory').waitFor()
    expect((await loop.bank.post('/memories/search', { query: 'refund' })).body.items).toEqual([])
    await page.getByRole('button', { name: 'Restore' }).click()
    await page.getByText('No memories here').waitFor()
    expect((await loop.bank.post('/memories/search', { query: 'refund' })).body.items).toHaveLength(1)
  })
})
