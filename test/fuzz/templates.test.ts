import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { parseTemplate } from '../../src/actions/compile/templates.ts'
import { Fault } from '../../src/actions/yaml/fault.ts'
import { toValue } from '../../src/actions/yaml/references.ts'
import { UserError } from '../../src/base/user-error.ts'
import { renderKey } from '../../src/executions/keys.ts'
import { awkwardText, check, joined } from './support.ts'

const definition = {
  input: z.object({ a: z.string(), n: z.int(), o: z.object({ id: z.uuid() }), list: z.array(z.string()) }),
}
const inputWith = (a) => ({ a, n: -7, o: { id: 'AB' }, list: ['x'] })
const caller = { agent_id: 'teller', tenant_id: 'acme', claims: { a: 'north' } }
const names = ['a', 'n', 'o', 'id', 'list', 'length', '0', 'claims', 'agent_id', 'constructor', '__proto__', '']
const pathFrom = (...roots) =>
  fc.tuple(fc.constantFrom(...roots), fc.array(fc.constantFrom(...names), { maxLength: 3 })).map((path) => path.flat())

test('a key is its template with each field put in once', async () => {
  const fields = (a) => ({ '{input.a}': a, '{ input.n }': '-7', '{input.o.id}': 'ab', '{caller.claims.a}': 'north' })
  const literal = awkwardText.map((text) => text.replace(/[{}$]/g, ''))
  const pieces = fc.array(fc.oneof(literal, fc.constantFrom(...Object.keys(fields('')))), { maxLength: 5 })
  await check(
    1000,
    fc.asyncProperty(pieces, awkwardText, async (pieces, a) => {
      const values = new Map(Object.entries(fields(a)))
      const key = renderKey(await parseTemplate(pieces.join(''), definition), inputWith(a), caller)
      expect(key).toBe(pieces.map((piece) => values.get(piece) ?? piece).join(''))
    }),
  )
})

test('any template is refused, or gives a key made of single values', async () => {
  const field = pathFrom('input', 'caller', 'output').map((path) => `{${path.join('.')}}`)
  await check(
    2000,
    fc.asyncProperty(joined(['{', '}', '$', '-'], 1), field, async (before, field) => {
      let key
      try {
        key = renderKey(await parseTemplate(before + field, definition), inputWith('x'), caller)
      } catch (error) {
        if (error instanceof UserError || error.code === 'forbidden') return
        throw error
      }
      expect(key).toMatch(/^-?(x|-7|ab|1|teller|north)$/)
    }),
  )
})

test('a YAML reference gives what it names, or a fault', () => {
  const roots = { steps: { a: 'text', n: null, o: { id: 1, a: undefined }, list: [true] } }
  const follow = (value, key) =>
    typeof value === 'object' && value && Object.hasOwn(value, key) ? value[key] : Symbol.for('missing')
  check(
    2000,
    fc.property(pathFrom('steps', 'constructor'), (path) => {
      const read = () => toValue(`\${ ${path.join('.').replaceAll('.0', '[0]')} }`, roots, [])
      const named = path.reduce(follow, roots)
      if (named === Symbol.for('missing')) expect(read).toThrow(Fault)
      else expect(read()).toBe(named)
    }),
  )
})

test('YAML text whose references are escaped stays as it is', () => {
  check(
    2000,
    fc.property(awkwardText, (text) => {
      expect(toValue(text.split('${').join('\\${'), {}, [])).toBe(text)
    }),
  )
})
