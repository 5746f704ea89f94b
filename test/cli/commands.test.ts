import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { printRows } from '../../src/cli/print.ts'
import { eventually, openBank } from '../support/bank.ts'
import { runActa, spawnActa } from '../support/processes.ts'

const folder = mkdtempSync(join(tmpdir(), 'acta-cli-'))
let bank
let env
let worker
beforeAll(async () => {
  bank = await openBank()
  worker = await bank.startWorker()
  env = { ACTA_URL: bank.api.url, ACTA_KEY: bank.key }
})
afterAll(async () => {
  await bank.close()
  rmSync(folder, { recursive: true })
})

const acta = (...args) => runActa(args, env)
const movement = (account_id, amount) => JSON.stringify({ account_id, amount })
const jsonOf = ({ lines }) => JSON.parse(lines.find((line) => line.startsWith('{')))
function write(name, text) {
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}

test('exit codes tell the outcomes of a call apart', async () => {
  const id = await bank.account(10)
  const results = await Promise.all([
    acta('call', 'deposit', movement(id, 5), '--wait'),
    acta('call', 'withdraw', movement(id, 500), '--wait'),
    acta('call', 'withdraw', movement(id, 500), '--validate'),
    acta('call', 'deposit', movement(id, 1), '--preview'),
    acta('call', 'deposit', `{"account_id":${id},"amount":9007199254740993}`),
    acta('call', 'deposit', '--nonsense'),
    acta('call', 'deposit', '--file', write('empty.jsonl', '\r\n')),
    runActa(['call', 'deposit'], { ...env, ACTA_URL: 'http://127.0.0.1:1' }),
  ])
  expect(results.map(({ code }) => code)).toEqual([0, 1, 1, 0, 2, 2, 2, 4])
  expect(await bank.balance(id)).toBe(15)
})

test('a held call is listed, and can be approved or cancelled', async () => {
  const id = await bank.account(100)
  const held = await Promise.all([60, 70].map((amount) => acta('call', 'pay-guarded', movement(id, amount), '--json')))
  expect(held.map(({ code }) => code)).toEqual([3, 3])
  const [first, second] = held.map((result) => jsonOf(result).execution_id)
  expect(jsonOf(await acta('executions', 'list', '--status', 'awaiting_approval', '--json')).items).toHaveLength(2)
  expect((await acta('executions', 'cancel', second)).code).toBe(0)
  expect((await acta('executions', 'show', second)).code).toBe(1)
  const { key } = await bank.clientFor({ agent: 'manager', scopes: ['approve'] })
  expect((await runActa(['executions', 'approve', first, '--wait'], { ...env, ACTA_KEY: key })).code).toBe(0)
  expect(await bank.balance(id)).toBe(40)
})

test('a mended, reordered and resaved file repeats nothing, and only a new run does', async () => {
  const id = await bank.account()
  const file = write('mend.jsonl', `${movement(id, 1)}\n\n{oops\n${movement(id, 1)}\n${movement(id, 'x')}`)
  const first = await acta('call', 'deposit', '--file', file)
  expect(first.code).toBe(2)
  expect(first.lines.flatMap((line) => line.match(/^line \d+/) ?? [])).toEqual(['line 3', 'line 5'])
  write(
    'mend.jsonl',
    `\ufeff${movement(id, 10)}\r\n{ "amount": 1.0, "account_id": ${id} }\r\n \r\n${movement(id, 1)}\r\n`,
  )
  expect((await acta('call', 'deposit', '--file', file)).code).toBe(0)
  expect(await bank.balance(id)).toBe(12)
  expect((await acta('call', 'deposit', '--file', file)).code).toBe(0)
  appendFileSync(file, `${movement(id, 1000)}\n`)
  expect(await acta('call', 'deposit', '--file', file)).toEqual({
    code: 2,
    lines: [expect.stringContaining('is complete')],
  })
  await acta('call', 'deposit', '--file', file, '--run', 'february')
  appendFileSync(file, movement(id, 100))
  await acta('call', 'deposit', '--file', file, '--run', 'february')
  expect(await bank.balance(id)).toBe(1124)
})

test('a file that is carried elsewhere alone repeats nothing, and old lines among new ones are named', async () => {
  const id = await bank.account()
  let file
  const send = (text) => {
    file = join(mkdtempSync(join(folder, 'container-')), 'carried.jsonl')
    writeFileSync(file, text)
    return acta('call', 'deposit', '--file', file, '--json', '--wait')
  }
  const { execution_id } = jsonOf(await send(movement(id, 1)))
  expect((await send(movement(id, 1))).code).toBe(0)
  expect(await send(`${movement(id, 100)}\n${movement(id, 1)}`)).toEqual({
    code: 1,
    lines: expect.arrayContaining([expect.stringMatching(/^line 2: made by an earlier file/)]),
  })
  await bank.value(
    `update acta.action_executions set created_at = now() - interval '1 day' where execution_id = '${execution_id}' returning 1`,
  )
  expect((await send(movement(id, 1))).code).toBe(1)
  const again = await acta('call', 'deposit', '--file', file)
  expect(again).toEqual({ code: 2, lines: [expect.stringContaining('may be new work')] })
  expect(await send(`${movement(id, 10)}\n${movement(id, 1)}`)).toEqual({
    code: 1,
    lines: expect.arrayContaining([expect.stringMatching(/^line 2: made over/)]),
  })
  expect(await bank.balance(id)).toBe(111)
})

test('a failed call can be retried, and a held one rejected', async () => {
  const id = await bank.account(100)
  const held = jsonOf(await acta('call', 'pay-guarded', movement(id, 60), '--json'))
  const { key } = await bank.clientFor({ agent: 'auditor', scopes: ['approve'] })
  expect((await runActa(['executions', 'reject', held.execution_id], { ...env, ACTA_KEY: key })).code).toBe(0)
  const failed = jsonOf(await acta('call', 'withdraw', movement(id, 105), '--json', '--wait'))
  await bank.run('deposit', { account_id: id, amount: 10 })
  expect((await acta('executions', 'retry', failed.execution_id, '--wait')).code).toBe(0)
  expect(await bank.balance(id)).toBe(5)
})

test('a rollback undoes once, however often it is asked for', async () => {
  const id = await bank.account(50)
  const { execution_id } = await bank.run('pay', { account_id: id, amount: 30 })
  expect((await acta('executions', 'rollback', execution_id, '--wait')).code).toBe(0)
  await acta('executions', 'rollback', execution_id, '--wait')
  expect(await bank.balance(id)).toBe(50)
})

test('a file waits out a rate limit', async () => {
  const id = await bank.account()
  const { key } = await bank.clientFor({ agent: 'slow', scopes: ['execute', 'read'] })
  expect((await bank.acta('limits', 'set', '--tenant', 'acme', '--agent', 'slow', '--rate', '2/second')).code).toBe(0)
  const file = write('slow.jsonl', `${movement(id, 1)}\n`.repeat(5))
  expect((await runActa(['call', 'deposit', '--file', file, '--wait'], { ...env, ACTA_KEY: key })).code).toBe(0)
  expect(await bank.balance(id)).toBe(5)
})

test('large numbers are printed exactly', async () => {
  const { execution_id } = await bank.run('echo', {})
  await bank.query(`update acta.action_executions set output = '{"n": 9007199254740993}' where execution_id = $1`, [
    execution_id,
  ])
  for (const flags of [[], ['--json']]) {
    expect((await acta('executions', 'show', execution_id, ...flags)).lines.join()).toContain('9007199254740993')
  }
})

test('a rerun after SIGKILL repeats no effect', async () => {
  const id = await bank.account()
  const file = write('kill.jsonl', `{"action":"deposit","input":${movement(id, 1)}}\n`.repeat(1100))
  await worker.stop()
  const killed = spawnActa(['call', '--file', file, '--wait'], env)
  await eventually(() =>
    bank.value(`select count(*)::integer from acta.action_executions where status = 'pending'`),
  ).toBe(1000)
  await killed.stop('SIGKILL')
  worker = await bank.startWorker()
  const rerun = await acta('call', '--file', file, '--wait')
  expect(rerun).toEqual({ code: 0, lines: [expect.stringMatching(/1100 succeeded.*not repeated: 1000/)] })
  expect(await bank.balance(id)).toBe(1100)
})

test('an old unfinished run is not taken up unasked', async () => {
  const file = write('old.jsonl', '{oops')
  await acta('call', '--file', file)
  const note = JSON.parse(readFileSync(`${file}.acta-run`, 'utf8'))
  write('old.jsonl.acta-run', JSON.stringify({ ...note, started_at: '2020-01-01T00:00:00Z' }))
  expect((await acta('call', '--file', file)).lines).toEqual([expect.stringContaining('over a day ago')])
})

test('tail gives what happened while its server was away', async () => {
  const api = await bank.startApi()
  const tail = spawnActa(['tail', '--json', '--action', 'withdraw'], { ...env, ACTA_URL: api.url })
  try {
    await eventually(() => tail.lines).toContainEqual(expect.stringContaining('Following'))
    await api.stop()
    const { execution_id } = await bank.run('withdraw', { account_id: await bank.account(5), amount: 1 })
    await bank.startApi({ PORT: new URL(api.url).port })
    await eventually(() => tail.lines.filter((line) => line.includes(execution_id))).toHaveLength(1)
  } finally {
    await tail.stop()
  }
})

test('a table escapes control sequences and aligns wide characters', () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {})
  printRows(
    [
      { a: '日本語', b: '\x1b[2J\x9b\u202e' },
      { a: 'x', b: null },
    ],
    false,
  )
  expect(log.mock.calls.flat()).toEqual(['A       B', '日本語  \\u001b[2J\\u009b\\u202e', 'x       -'])
  log.mockRestore()
})
