import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { startDemo } from '../../src/cli/dev/demo/run-demo.ts'
import { openShop } from '../outbox/support.ts'
import { eventually, openBank } from '../support/bank.ts'
import { checkView, chromiumPath, launchBrowser, openConsole } from './support.ts'

let loans
let admin
let privateFolder
// With this signal the routine calls stop after the first.
const demo = (key = admin.key) => startDemo({ url: admin.url, key, privateFolder, signal: AbortSignal.abort() })

beforeAll(async () => {
  loans = await openBank({ project: 'examples/loan' })
  admin = { url: loans.api.url, key: loans.key }
  privateFolder = await mkdtemp(join(tmpdir(), 'acta-demo-'))
  await loans.startWorker()
  await demo()
})
afterAll(() => Promise.all([loans.close(), rm(privateFolder, { recursive: true })]))

test('the demo leaves applications at every step, once, and only on the loan example', async () => {
  expect(await demo()).toContain('was there already')
  const count = (rows) => loans.value(`select count(*)::integer from ${rows}`)
  expect(await count('(select distinct status from loan_applications) steps')).toBe(4)
  expect(await count("acta.execution_queue where status = 'awaiting_approval'")).toBe(3)
  expect([await count('acta.schedules'), await count('acta.tasks'), await count('acta.api_keys')]).toEqual([1, 3, 3])
  const { key } = await loans.clientFor({ scopes: ['admin'], actions: ['loan-submit'] })
  expect(await demo(key)).toContain('it fills only the loan example')
})

describe.skipIf(!chromiumPath)('in a browser', { timeout: 120_000 }, () => {
  let browser
  beforeAll(async () => {
    browser = await launchBrowser()
  })
  afterAll(() => browser.close())

  const press = (within, name) => within.getByRole('button', { name, exact: true }).click()
  async function submit(page, name) {
    await press(page.getByRole('dialog'), name)
    await page.getByRole('dialog').waitFor({ state: 'detached' })
  }

  test('the overview shows what waits and what was refused', async () => {
    const page = await openConsole(browser, admin)
    await page.getByRole('group', { name: 'Awaiting approval' }).getByText('3', { exact: true }).waitFor()
    await page.getByRole('table', { name: 'Most refused actions' }).getByText('loan-submit').waitFor()
    await checkView(page, 'overview')
    await page.setViewportSize({ width: 390, height: 800 })
    await page.emulateMedia({ colorScheme: 'dark' })
    await page.getByText('7d', { exact: true }).click()
    await page.getByText('Throughput per hour').waitFor()
    await checkView(page, 'overview-phone')
  })

  test('a key without the read scope sees what it may do', async () => {
    const { key } = await loans.clientFor({ agent: 'intake-agent' })
    const page = await openConsole(browser, { ...admin, key }, '', { phone: true, dark: true })
    await page.getByRole('table', { name: 'Latest executions' }).getByText('loan-submit').first().waitFor()
    await checkView(page, 'overview-own')
  })

  test('an admin makes and revokes a key, and edits its agent', async () => {
    const page = await openConsole(browser, admin, '/settings/keys')
    await press(page, 'New key')
    await page.getByRole('textbox', { name: 'Agent' }).fill('auditor')
    await submit(page, 'Create')
    const headers = { authorization: `Bearer ${await page.getByText(/^acta_/).textContent()}` }
    const status = async () => (await fetch(`${admin.url}/me`, { headers })).status
    expect(await status()).toBe(200)
    const row = page.getByRole('row', { name: 'auditor' })
    await row.waitFor()
    await checkView(page, 'settings-keys')
    await press(row, 'Revoke')
    await submit(page, 'Revoke')
    await eventually(status).toBe(401)

    await page.getByRole('tab', { name: 'Agents' }).click()
    await press(row, 'Edit')
    await page.getByRole('textbox', { name: 'Role' }).fill('<b>Audits</b>')
    await checkView(page, 'settings-agent')
    await submit(page, 'Save')
    await row.getByText('<b>Audits</b>').waitFor()
  })

  test('a dead letter is sent again, after a warning that its failure was handled', async () => {
    let reply = { status: 400, body: 'no' }
    const shop = await openShop({}, () => reply)
    onTestFinished(() => shop.close())
    await shop.startWorker()
    const { body: execution } = await shop.post('/actions/pay/execute?wait=30', { id: 1 })
    await shop.reaches(execution, 'dead')
    reply = { body: '{"charge": "c"}' }
    const page = await openConsole(browser, { url: shop.api.url, key: shop.key }, '/settings/dead-letters')
    await press(page, 'Send again')
    await page.getByText('onFailure action was already called').waitFor()
    await checkView(page, 'settings-dead-letters')
    await submit(page, 'Send again')
    await shop.reaches(execution, 'delivered')
    await page.getByText('No dead letters').waitFor()
  })

  test('an admin manages schedules and members on a phone', async () => {
    const page = await openConsole(browser, admin, '/settings/schedules', { phone: true, dark: true })
    await press(page, 'New schedule')
    await page.getByRole('combobox', { name: 'Action' }).selectOption('loan-assess')
    await page.getByRole('textbox', { name: 'Input' }).fill('{"application_id": 1}')
    await submit(page, 'Create')
    const row = page.getByRole('row', { name: 'loan-assess' })
    await press(row, 'Pause')
    await row.getByText('paused').waitFor()
    await checkView(page, 'settings-schedules')
    await press(row, 'Delete')
    await submit(page, 'Delete')
    await eventually(() => loans.value('select count(*)::integer from acta.schedules')).toBe(1)

    await page.getByRole('tab', { name: 'Projects' }).click()
    await page.getByRole('textbox', { name: 'Agent' }).fill('intake-agent')
    await page.getByRole('combobox', { name: 'Role' }).selectOption('readonly')
    await press(page, 'Add or change')
    await page.getByRole('row', { name: 'intake-agent readonly' }).waitFor()
    await checkView(page, 'settings-projects')
  })
})
