import { expect, test } from 'vitest'
import { header, useProject } from '../actions/deploy-support.ts'

const project = useProject('select 1')

/** `@{` stands for what would start a substitution in this file's own strings. */
const deploy = (memory) =>
  project.deploy(
    project.write({
      'actions/pay.ts': `${header}
        export default defineAction({
          name: 'pay',
          description: 'Pays.',
          input: z.object({ project: z.uuid(), holder: z.object({ name: z.string(), card: z.string().meta({ sensitive: true }) }) }),
          effect: ({ input, step }) => { step.remember(${memory.replaceAll('@{', '${')}) },
        })`,
    }),
  )

test.each([
  "input.holder.card, { visibility: 'team' }",
  'input.holder.card, { projectId: input.project }',
  "sql`'Paid with ' || @{input.holder.card}`, { visibility: 'team' }",
  "'Paid.', { visibility: 'team', source: input.holder.card }",
  "'Paid.', { visibility: 'team', metadata: input.holder }",
  "'Paid.', { visibility: 'team', metadata: { all: input } }",
  "step.if(sql`true`, () => sql`upper(@{input.holder.card})`), { visibility: 'team' }",
])('deploy refuses step.remember(%s)', async (memory) => {
  await expect(deploy(memory)).rejects.toThrow('is sensitive, and other agents read this memory')
})

test.each([
  'input.holder.card',
  "input.holder.card, { projectId: input.project, visibility: 'private' }",
  "input.holder.name, { visibility: 'team' }",
  "step.if(sql`true`, () => sql`upper(@{input.holder.name})`), { visibility: 'team' }",
])('deploy accepts step.remember(%s)', async (memory) => {
  await expect(deploy(memory)).resolves.toBeDefined()
})
