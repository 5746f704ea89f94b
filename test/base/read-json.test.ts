import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { readJson } from '../../src/base/read-json.ts'

const read = (text) => readJson(Buffer.from(text))

function refusal(body) {
  try {
    read(body)
  } catch (error) {
    return error
  }
}

test.each([
  '',
  '{',
  '{"a":1,}',
  '{"a":"\0"}',
  '{"a":"\\u0000',
  '{"a":"\\u0000\\x"}',
  '[12345678901234567890e]',
  '{} {}',
])('%j is malformed', (text) => {
  const error = refusal(text)
  expect(error.code).toBe('malformed_json')
  expect(error.message).not.toContain('\0')
})

test.each([[[0xff]], [[0xc3]], [[0xed, 0xa0, 0x80]], [[0xc0, 0x80]]])('bytes %j are never replaced', (bytes) => {
  expect(refusal([0x22, ...bytes, 0x22])).toMatchObject({ code: 'malformed_json', message: /UTF-8/ })
})

test('a leading BOM is ignored, and one in text is kept', () => {
  expect(read('\uFEFF{"a":"\uFEFFb"}')).toEqual({ a: '\uFEFFb' })
})

test.each([
  ['{"a":[{},[],{"b":"x\\u0000"}]}', 'a.2.b', 'NUL'],
  ['{"a":{"k\\u0000":1}}', 'a.k\\u0000', 'NUL'],
  ['{"a":"\\\\\\u0000"}', 'a', 'NUL'],
  ['{"x":"\\",[","a":["ok","\\uD83D"]}', 'a.1', 'surrogate'],
  ['{"\\udc00\\ud800":1}', '\\udc00\\ud800', 'surrogate'],
  ['{"a":{"__proto__":{}}}', 'a.__proto__', '__proto__'],
  ['{"__pr\\u006Fto__":1}', '__proto__', '__proto__'],
  ['{"id":9007199254740993}', 'id', 'as a string'],
  ['{"a":[1,\n-0.1234567890123456789012345678901234567890]}', 'a.1', 'as a string'],
  ['{"a":1e400}', 'a', 'as a string'],
  ['1E-400', '', 'as a string'],
])('%s is refused with its path', (text, path, cause) => {
  expect(refusal(text)).toMatchObject({
    code: 'invalid_input',
    errors: [{ path, message: expect.stringContaining(cause) }],
  })
})

test.each([
  '{"a":"\\\\u0000"}',
  '{"a":"\\ud83d\\ude00 😀"}',
  '{"a":"__proto__","b":[{},"__proto__"],"constructor":1}',
  '{"a":"card: 90071992547409931234"}',
  '[9007199254740991,0.30000000000000004,1.10,19.990000000000000000,1e21,1e308,5e-324]',
])('%s comes through unchanged', (text) => {
  expect(read(text)).toEqual(JSON.parse(text))
})

test('nesting stops at 64 levels', () => {
  const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels)
  expect(read(`[${nested(63)},${nested(63)},"${'['.repeat(99)}"]`)).toHaveLength(3)
  for (const levels of [65, 2_000_000]) {
    expect(refusal(nested(levels)).errors).toEqual([
      { path: Array(64).fill(0).join('.'), message: 'Nested more than 64 levels deep.' },
    ])
  }
})

test('a huge bad body gets a small answer', () => {
  const error = refusal(`{"${'k'.repeat(1e6)}":[${'9'.repeat(1e6)},${'1e400,'.repeat(300_000)}1]}`)
  expect(error.errors).toHaveLength(20)
  expect(JSON.stringify(error.errors).length).toBeLessThan(6000)
})

test('what JSON.stringify writes is read back', () => {
  const storable = fc.json().filter((text) => !text.includes('"__proto__":'))
  const readsBack = (text) => void expect(read(text)).toEqual(JSON.parse(text))
  fc.assert(fc.property(storable, readsBack), { seed: 1, numRuns: 1000 })
})
