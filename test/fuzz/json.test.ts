import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { ActaError } from '../../src/base/errors.ts'
import { parseJson, stringifyJson } from '../../src/base/json.ts'
import { readJson } from '../../src/base/read-json.ts'
import { awkwardText, check, joined } from './support.ts'

/** A decimal's digits and exponent, spelled one way. */
function canonical(number) {
  const [, sign, whole, fraction = '', exponent = '0'] = /^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(number)
  const digits = String(BigInt(whole + fraction))
  const significant = digits.replace(/0+$/, '')
  return (
    significant && `${sign}${significant}e${Number(exponent) - fraction.length + digits.length - significant.length}`
  )
}
const isExact = (number) => Number.isFinite(Number(number)) && canonical(number) === canonical(String(Number(number)))

const number = fc.stringMatching(/^-?(0|[1-9]\d{0,19})(\.\d{1,19})?([eE][+-]?\d{1,3})?$/)
const space = fc.constantFrom('', '', ' ', '\r\n\t')
const escaped = (text) => `"${text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`
const string = fc
  .tuple(
    fc.oneof(awkwardText, joined(['a', '__proto__', 'isLosslessNumber', '\0', '\ud83d', '\ude00'], 2)),
    fc.boolean(),
  )
  .map(([value, escapes]) => ({
    value,
    text: escapes ? escaped(value) : JSON.stringify(value),
    bad: /\0|\p{Surrogate}/u.test(value),
  }))

/** JSON text, and whether it breaks a rule. */
const { document } = fc.letrec((tie) => ({
  document: fc
    .tuple(space, fc.oneof({ maxDepth: 3 }, tie('leaf'), tie('array'), tie('object')), space)
    .map(([before, { text, bad }, after]) => ({ text: before + text + after, bad })),
  leaf: fc.oneof(
    string,
    number.map((text) => ({ text, bad: !isExact(text) })),
    fc.constantFrom('null', 'true', '1').map((text) => ({ text, bad: false })),
  ),
  array: fc
    .array(tie('document'), { maxLength: 3 })
    .map((items) => ({ text: `[${items.map(({ text }) => text)}]`, bad: items.some(({ bad }) => bad) })),
  object: fc.array(fc.tuple(string, tie('document')), { maxLength: 3 }).map((pairs) => ({
    text: `{${pairs.map(([key, item]) => `${key.text}:${item.text}`)}}`,
    bad:
      new Set(pairs.map(([key]) => key.value)).size < pairs.length ||
      pairs.some(([key, item]) => key.bad || item.bad || key.value === '__proto__'),
  })),
}))

function outcome(text) {
  try {
    return { value: readJson(Buffer.from(text)) }
  } catch (error) {
    if (!(error instanceof ActaError)) throw error
    return { code: error.code }
  }
}

test('a body is refused exactly when it breaks a rule', () => {
  check(
    2000,
    fc.property(document, ({ text, bad }) => {
      expect(outcome(text)).toEqual(bad ? { code: 'invalid_input' } : { value: JSON.parse(text) })
    }),
  )
})

test('a damaged body is refused, or read as JSON.parse reads it', () => {
  check(
    2000,
    fc.property(document, fc.nat(), fc.nat(3), awkwardText, ({ text }, place, cut, added) => {
      const at = place % text.length
      const damaged = Buffer.from(text.slice(0, at) + added + text.slice(at + cut)).toString()
      const read = outcome(damaged)
      if ('value' in read) expect(read.value).toEqual(JSON.parse(damaged))
      else expect(['malformed_json', 'invalid_input']).toContain(read.code)
    }),
  )
})

test('an output keeps the value of every number, and all that lies beside it', () => {
  check(
    2000,
    fc.property(number, document, (digits, { text }) => {
      const written = stringifyJson(parseJson(`[${digits},${text}]`))
      expect(canonical(/^\[([^,]+)/.exec(written)[1])).toBe(canonical(digits))
      expect(JSON.stringify(JSON.parse(written)[1])).toBe(JSON.stringify(JSON.parse(text)))
    }),
  )
})
