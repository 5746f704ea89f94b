import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { revokeKey } from '../../src/identity/keys.ts'
import { createSignInToken } from '../../src/identity/sign-in-links.ts'
import { openBank } from '../support/bank.ts'
import { checkView, chromiumPath, launchBrowser, openConsole } from './support.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
})
afterAll(() => bank.close())

const redeem = (body) =>
  fetch(`${bank.api.url}/sign-in`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  })

test('every address of the console gets the page, under a strict policy with a new nonce', async () => {
  const pages = await Promise.all(['/console', '/console/states/a.b%2Fc'].map((path) => fetch(bank.api.url + path)))
  const [first, second] = pages.map(({ headers }) => headers.get('content-security-policy'))
  expect(first).toMatch(/^default-src 'none'; script-src 'self'; .*frame-ancestors 'none'$/)
  expect(first).not.toContain('unsafe')
  expect(first).not.toBe(second)
  expect(await pages[1].text()).toContain(`nonce="${/'nonce-(.+?)'/.exec(second)[1]}"`)
  expect((await fetch(`${bank.api.url}/console/assets/gone.js`)).status).toBe(404)
})

test('of racing uses of a link one wins, an old link is refused, and the key is not stored in clear', async () => {
  const token = await createSignInToken(bank.database, bank.key)
  expect(String(await bank.value('select sealed_key from acta.sign_in_links'))).not.toContain('acta_')
  const answers = await Promise.all([1, 2, 3].map(() => redeem({ token })))
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 401, 401])
  expect(await answers.find(({ ok }) => ok).json()).toEqual({ key: bank.key })

  const old = await createSignInToken(bank.database, bank.key)
  await bank.query('update acta.sign_in_links set expires_at = now()')
  expect((await redeem({ token: old })).status).toBe(401)
  expect((await redeem({ token: 1 })).status).toBe(422)
})

describe.skipIf(!chromiumPath)('in a browser', { timeout: 120_000 }, () => {
  let browser
  beforeAll(async () => {
    browser = await launchBrowser()
  })
  afterAll(() => browser.close())

  test('a link signs in once, and leaves nothing in the address', async () => {
    const link = `#sign-in=${await createSignInToken(bank.database, bank.key)}`
    const page = await openConsole(browser, { url: bank.api.url }, link)
    await page.getByText('teller · acme').waitFor()
    expect(page.url()).toBe(`${bank.api.url}/console`)
    await page.getByRole('button', { name: 'Sign out' }).click()
    await page.getByLabel('API key').waitFor()
    expect(await page.evaluate(() => [localStorage.getItem('acta-key'), sessionStorage.getItem('acta-key')])).toEqual([
      null,
      null,
    ])

    const second = await openConsole(browser, { url: bank.api.url }, link, { refusals: [401] })
    await second.getByText('A link signs in once').waitFor()
    await checkView(second, 'sign-in')
  })

  test('a link pasted into an open tab signs in, and an approver is offered only what it may open', async () => {
    const { key } = await bank.clientFor({ agent: 'checker', scopes: ['approve'] })
    const page = await openConsole(browser, { url: bank.api.url }, '/tasks')
    await page.getByLabel('API key').waitFor()
    await page.evaluate(
      (token) => void setTimeout(() => location.assign(`#sign-in=${token}`)),
      await createSignInToken(bank.database, key),
    )
    await page.getByText('This needs the execute or read scope').waitFor()
    const offered = await page.getByRole('navigation').getByRole('link').allTextContents()
    expect(offered).toEqual(['Overview', 'Executions', 'Approvals', 'API reference'])
  })

  test('on a phone and by keyboard: a wrong key, a right one, the menu, and a key that is revoked', async () => {
    const { key } = await bank.clientFor({ agent: 'clerk' })
    const page = await openConsole(browser, { url: bank.api.url }, '/nowhere', {
      refusals: [401],
      phone: true,
      dark: true,
    })
    await page.getByLabel('API key').fill('acta_wrong')
    await page.keyboard.press('Enter')
    await page.getByText('unknown or revoked').waitFor()
    await page.getByLabel('API key').fill(` ${key} `)
    await page.keyboard.press('Enter')
    await page.getByText('There is no such page').waitFor()
    await page.getByRole('button', { name: 'Menu' }).press('Enter')
    await checkView(page, 'menu-phone')
    await page.getByRole('link', { name: 'Tasks' }).press('Enter')
    await page.getByRole('heading', { name: 'Tasks' }).waitFor()

    await revokeKey(bank.database, key)
    await page.getByLabel('API key').waitFor()
  })
})
