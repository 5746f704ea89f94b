import { expect, test } from 'vitest'
import { actionFile, useProject } from './deploy-support.ts'

const project = useProject('select')
const greeting = actionFile('greet', "effect: ({ step }) => step.one(sql`select 'café' as place`)")

test('an action is read from a YAML file whose extension is in capitals', async () => {
  await project.deploy(
    project.write({
      'actions/A.YAML':
        'name: shout\ndescription: A test.\ninput: { type: object }\neffect: { result: { loud: true } }',
    }),
  )
  expect((await project.call('shout')).output).toEqual({ loud: true })
})

test.each([
  ['a.TS', greeting, 'extension is in lower case'],
  ['latin.ts', Buffer.from(greeting, 'latin1'), 'not UTF-8'],
  ['wide.ts', Buffer.from(`\ufeff${greeting}`, 'utf16le'), 'not UTF-8'],
])('%s is refused with its cause, and neither skipped nor misread', async (name, content, cause) => {
  const { message } = await project.deploy(project.write({ [`actions/${name}`]: content })).catch((error) => error)
  expect(message).toContain(name)
  expect(message).toContain(cause)
})
