import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { ExactNumber, isRecord, parseJson, stringifyJson } from '../../src/base/json.ts'
import { nearestName } from '../../src/base/nearest.ts'

const big = '9007199254740993'

test.each([big, `-${big}`, '0.1234567890123456789012345678901234567890', '1e400', '1e-400', '0.30000000000000001'])(
  '%s comes out as it went in',
  (digits) => {
    expect(parseJson(digits)).toEqual(new ExactNumber(digits))
    const text = `{"a":[1,${digits}],"b":${digits}}`
    expect(stringifyJson(parseJson(text))).toBe(text)
  },
)

test.each([
  ['1.10', 1.1],
  ['19.9900000000000000', 19.99],
  ['0.00000000000000000000', 0],
  ['0.30000000000000004', 0.1 + 0.2],
  ['1000000000000000000000', 1e21],
  ['340282346638528860000000000000000000000', 3.4028234663852886e38],
])('%s, as PostgreSQL prints it, is an ordinary number', (digits, number) => {
  expect(parseJson(`{"a": ${digits}}`)).toEqual({ a: number })
})

test('beside an exact number, all else reads and writes as it does natively', () => {
  const same = (text) => {
    const native = JSON.stringify(JSON.parse(text))
    expect(stringifyJson(parseJson(`[${text},${big}]`))).toBe(`[${native},${big}]`)
  }
  same('{"a":1,"a":2,"b":3,"b":null}')
  same('{"__proto__":{"admin":true},"constructor":1}')
  same('[{"isLosslessNumber":true,"value":"1"},{"digits":"1"},{"toJSON":"x","toString":1}]')
  fc.assert(fc.property(fc.json({ stringUnit: 'binary' }), same), { seed: 1, numRuns: 500 })
})

test('dates and undefined are written natively beside an exact number', () => {
  const value = { at: new Date(0), none: undefined, list: [undefined], n: new ExactNumber(big) }
  expect(stringifyJson(value)).toBe(`{"at":"1970-01-01T00:00:00.000Z","list":[null],"n":${big}}`)
})

test('JSON.stringify cannot round an exact number unnoticed', () => {
  expect(() => JSON.stringify(parseJson(big))).toThrow('stringifyJson')
})

test('the nearest name ignores case and separators', () => {
  expect(nearestName('orderID', ['id', 'order_id', 'orders'])).toBe('order_id')
  expect(nearestName('amt', ['id', 'amount'])).toBe('amount')
  expect(nearestName('a', [])).toBeUndefined()
})

test('a number too long for a double is no JSON object', () => {
  const texts = ['{}', '[]', 'null', '1', '12345678901234567890123']
  expect(texts.filter((text) => isRecord(parseJson(text)))).toEqual(['{}'])
})
