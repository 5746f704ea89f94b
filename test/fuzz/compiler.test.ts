import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { header, useProject } from '../actions/deploy-support.ts'
import { awkwardText, check } from './support.ts'

const project = useProject('create table notes (id serial primary key, body text)')
const quote = JSON.stringify
const name = awkwardText.filter((text) => text !== '' && Buffer.byteLength(text) < 60)

/** Each generated piece has its source, and a model of what it does with the input's two fields. */
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, tie('leaf'), tie('concat'), tie('row'), tie('branch')),
  leaf: fc.oneof(
    awkwardText.map((text) => ({ source: quote(text), run: () => text })),
    awkwardText.map((text) => ({
      source: `sql.raw(${quote(`'${text.replaceAll("'", "''")}'::text /* ' $1 */ -- "\n`)})`,
      run: () => text,
    })),
    fc.constant({ source: 'input[field]', run: ({ text }) => text }),
  ),
  concat: fc.tuple(tie('value'), tie('value')).map(([a, b]) => ({
    source: `sql\`(\${${a.source}}::text || \${${b.source}}::text)\``,
    run: (world) => a.run(world) + b.run(world),
  })),
  row: fc.tuple(tie('value'), name, fc.boolean()).map(([body, column, inCte]) => {
    const alias = `\${sql.raw(${quote(`"${column.replaceAll('"', '""')}"`)})}`
    const insert = `insert into notes (body) values (\${${body.source}})`
    const statement = inCte
      ? `with n as (${insert} on conflict (id) do update set body = '' returning body as ${alias}) select * from n`
      : `${insert} returning body as ${alias}`
    return {
      source: `step.one(sql\`${statement}\`)[${quote(column)}]`,
      run(world) {
        const text = body.run(world)
        world.notes.push(text)
        return text
      },
    }
  }),
  branch: fc.tuple(tie('value'), tie('value')).map(([a, b]) => ({
    source: `step.if(sql\`\${input.flag}\`, () => ${a.source}, () => ${b.source})`,
    run: (world) => (world.flag ? a : b).run(world),
  })),
}))

const action = fc.record({ field: name, key: name, message: name, text: awkwardText, result: value })

const sourceOf = ({ field, key, message, result }, actionName) => `${header}
const field = ${quote(field)}
export default defineAction({
  name: '${actionName}',
  description: ${quote(`A ${message}`)},
  input: z.object({ [field]: z.string(), flag: z.boolean(), allowed: z.boolean() }),
  preconditions: ({ input }) => ({ allowed: { holds: sql\`\${input.allowed}\`, message: ${quote(message)} } }),
  effect: ({ input, step }) => ({ [${quote(key)}]: ${result.source} }),
})`

test('a generated action deploys, and does what its model does', async () => {
  let count = 0
  await check(
    25,
    fc.asyncProperty(action, async (given) => {
      const { field, key, message, text, result } = given
      const actionName = `generated-${++count}`
      const source = sourceOf(given, actionName)
      await project.deploy(project.write({ 'actions/a.ts': source })).catch((error) => {
        throw new Error(`${error.message}\n${source}`)
      })
      for (const flag of [true, false]) {
        const world = { text, flag, notes: [] }
        const { output } = await project.call(actionName, { [field]: text, flag, allowed: true })
        const notes = await project.query('with n as (delete from notes returning *) select body from n order by id')
        expect(Object.entries(output), source).toEqual([[key, result.run(world)]])
        expect(notes.map(({ body }) => body)).toEqual(world.notes)
      }
      const refusal = await project.call(actionName, { [field]: text, flag: true, allowed: false })
      expect(quote(refusal)).toContain(quote(message))
    }),
  )
})
