// Compiled and run by .ci/package in a new project, where only the package and its dependencies are installed.
import { startActa } from 'acta-server/testing'

// The project has no types for Node.
declare const process: { argv: string[]; env: Record<string, string> }

function expectSame(what: string, actual: unknown, expected: unknown): void {
  if (actual !== expected) throw new Error(`${what} is ${actual}, not ${expected}.`)
}

const { ACTA_URL: url, ACTA_KEY: key } = process.env
const input = { account_id: 1, amount: 10 }

const answer = await fetch(`${url}/actions/withdraw/execute?wait=60`, {
  method: 'POST',
  headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
  body: JSON.stringify(input),
})
expectSame('The output from acta dev', JSON.stringify((await answer.json()).output), '{"balance":990}')

const script = /src="(.+?)"/.exec(await (await fetch(`${url}/console`)).text())?.[1] ?? '/no-console'
for (const path of [script, '/docs', '/docs/static/swagger-ui-bundle.js', '/openapi.json']) {
  const page = await fetch(url + path, { headers: { authorization: `Bearer ${key}` } })
  await page.arrayBuffer()
  expectSame(`The status of ${path}`, page.status, 200)
}

const acta = await startActa(process.argv[2])
try {
  const { output } = await acta.execute('withdraw', input)
  expectSame('The output from startActa', JSON.stringify(output), '{"balance":990}')
  // @ts-expect-error Compiles only if the package's types are lost.
  acta.url satisfies number
} finally {
  await acta.close()
}
