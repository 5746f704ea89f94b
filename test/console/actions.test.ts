import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { deploy } from '../../src/actions/deploy/deploy.ts'
import { openBank } from '../support/bank.ts'
import { checkView, chromiumPath, launchBrowser, openConsole } from './support.ts'

describe.skipIf(!chromiumPath)('in a browser', { timeout: 120_000 }, () => {
  let bank
  let browser
  beforeAll(async () => {
    bank = await openBank({ project: fileURLToPath(new URL('../../examples/loan', import.meta.url)) })
    await bank.startWorker()
    browser = await launchBrowser()
  })
  afterAll(async () => {
    await browser?.close()
    await bank.close()
  })
  const open = (path, options) => openConsole(browser, { url: bank.api.url, key: bank.key }, path, options)

  test('an action runs from its form, and its state is drawn', async () => {
    const page = await open('/actions', { refusals: [422] })
    await page.getByRole('link', { name: 'loan-submit' }).waitFor()
    await checkView(page, 'actions')
    await page.getByRole('link', { name: 'loan-submit' }).click()
    const field = (name) => page.getByRole('textbox', { name })
    const verdict = (name) => page.getByRole('img', { name }).waitFor()
    const purpose = `<b>it's</b> $(echo no) \`echo no\``

    await field('user_id').fill('nobody')
    // As a double this would be 5000, and be accepted.
    await field('amount').fill('5000.00000000000000001')
    await page.getByRole('alert').filter({ hasText: '5000.00000000000000001' }).waitFor()
    await field('amount').fill('5000.001')
    await verdict('user_exists: false')
    await field('user_id').fill('user-1')
    await verdict('whole_cents: false')
    await checkView(page, 'action-form')
    await field('amount').fill('5000.50')
    await field('purpose').fill(purpose)
    await verdict('whole_cents: true')

    await page.getByRole('button', { name: 'Copy as curl' }).click()
    await page.getByRole('button', { name: 'Preview' }).click()
    await page.getByText('It would succeed.').waitFor()
    const command = await page.evaluate(() => navigator.clipboard.readText())
    const words = execFileSync('sh', ['-c', `curl() { printf '%s\\n' "$@"; }\n${command}`], {
      env: { PATH: process.env.PATH, ACTA_KEY: 'mine' },
      encoding: 'utf8',
    })
      .trim()
      .split('\n')
    expect(words).toContain('Authorization: Bearer mine')
    expect(JSON.parse(words.at(-1))).toEqual({ user_id: 'user-1', amount: 5000.5, purpose })
    const stored = () => bank.query('select id::integer, purpose from loan_applications where amount = 5000.5')
    expect(await stored()).toEqual([])
    await checkView(page, 'action-preview')

    await page.getByRole('button', { name: 'Execute' }).click()
    await page.getByRole('heading', { name: 'Last result' }).waitFor()
    await expect.poll(stored, { timeout: 20_000 }).toMatchObject([{ purpose }])
    await page.getByRole('tab', { name: 'Versions' }).click()
    await page.getByText('It is the first.').waitFor()
    await checkView(page, 'action-versions')

    await page.getByRole('link', { name: 'States' }).click()
    const state = page.getByRole('link', { name: `loan-${(await stored())[0].id}` })
    await state.waitFor()
    await checkView(page, 'states')
    await state.click()
    await page.locator('[aria-current=step]', { hasText: 'submitted' }).waitFor()
    await bank.run('loan-document-upload', { application_id: (await stored())[0].id, kind: 'income', uri: 'a' })
    await page.locator('[aria-current=step]', { hasText: 'documented' }).waitFor()
    await page.getByText(/- +"step": "submitted"/).waitFor()
    // It gained a comma, and nothing else.
    expect(await page.getByText(/- +"user_id"/).count()).toBe(0)
    await checkView(page, 'state')
  })

  test('a sensitive field is hidden as it is typed, in the form and as JSON', async () => {
    await deploy(bank.database, fileURLToPath(new URL('../fixtures/forms', import.meta.url)), {})
    const page = await open('/actions/describe-card')
    const number = page.locator('#root_card_number')
    await number.fill('4242')
    expect(await number.getAttribute('type')).toBe('password')
    await page.locator('input#root_limit').fill('1.5')
    await page.getByText('JSON', { exact: true }).click()
    const json = page.getByRole('textbox', { name: 'Input as JSON' })
    expect(JSON.parse(await json.inputValue())).toEqual({ card: { number: '4242' }, limit: 1.5 })
    expect(await json.evaluate((area) => getComputedStyle(area).webkitTextSecurity)).toBe('disc')
  })

  test('the form and the machine fit a phone, in the dark', async () => {
    const { output } = await bank.run('loan-submit', { user_id: 'user-2', amount: 100 })
    const page = await open('/actions/loan-document-upload', { phone: true, dark: true })
    await page.getByRole('textbox', { name: 'uri' }).waitFor()
    await checkView(page, 'action-phone')
    await page.goto(`${bank.api.url}/console/states/loan-${output.application_id}`)
    await page.locator('[aria-current=step]').waitFor()
    await checkView(page, 'state-phone')
  })
})
