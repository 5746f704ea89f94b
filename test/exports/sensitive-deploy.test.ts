import { expect, test } from 'vitest'
import { Marks } from '../../src/actions/schema/marks.ts'
import { masked } from '../../src/actions/schema/secrets.ts'
import { actionFile, useProject } from '../actions/deploy-support.ts'

const project = useProject('select')
const deploy = (file, text) => project.deploy(project.write({ [`actions/${file}`]: text }))

const secret = 'z.string().meta({ sensitive: true })'
const keyed = (keys) =>
  actionFile(
    'pay',
    `input: z.object({
      card: ${secret},
      holder: z.object({ id: z.int(), ssn: ${secret} }),
      address: z.object({ zip: z.string() }).meta({ sensitive: true }),
    }),
    output: z.object({ token: ${secret} }),
    effect: () => ({ token: 't' }),
    ${keys}`,
  )

test.each(['input.card', 'input.holder.ssn', 'input.address.zip', 'output.token'])(
  'a state key built from {%s} is refused',
  async (field) => {
    await expect(deploy('pay.ts', keyed(`state: { key: 'k-{${field}}', to: 'paid' }`))).rejects.toThrow(
      `state.key: {${field}} is sensitive`,
    )
  },
)

test('a state key may use the field beside a sensitive one, and an order key any', async () => {
  await deploy('pay.ts', keyed(`state: { key: 'k-{input.holder.id}', to: 'paid' }, orderKey: '{input.card}'`))
  expect((await Marks.read(project.db.database)).has('pay')).toBe(true)
})

const yaml = `
name: enrol
description: Marks in each place.
input:
  type: object
  required: [ssn]
  $defs:
    pin: { type: string, sensitive: true }
    text: { type: string }
  properties:
    name: { $ref: '#/$defs/text' }
    ssn: { type: string, sensitive: true }
    pins: { type: array, items: { $ref: '#/$defs/pin' } }
    note: { $ref: '#/$defs/text', sensitive: true }
    plan: { enum: [a, b], default: a, sensitive: true }
    age: { type: [integer, 'null'], sensitive: true }
    city: { type: string, sensitive: false }
output:
  type: object
  required: [token]
  properties: { token: { type: string, sensitive: true } }
effect:
  result: { token: t }
`

test('YAML marks a field with sensitive', async () => {
  await deploy('enrol.yaml', yaml)
  const input = { name: 'Ada', ssn: '1', pins: ['2'], note: '3', plan: 'b', age: 4, city: 'Oslo' }
  const marks = await Marks.read(project.db.database)
  expect(marks.mask({ action: 'enrol', action_version: 1, input, output: { token: 't' } })).toEqual({
    input: { name: 'Ada', ssn: masked, pins: [masked], note: masked, plan: masked, age: masked, city: 'Oslo' },
    output: { token: masked },
  })
  await expect(deploy('enrol.yaml', `${yaml}state: { key: 'p-{input.ssn}', to: in }`)).rejects.toThrow(
    '{input.ssn} is sensitive',
  )
})
