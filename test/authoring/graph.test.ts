import { expect, test } from 'vitest'
import { drawStateMachines } from '../../src/actions/authoring/mermaid.ts'
import { readStateMachines } from '../../src/actions/authoring/state-machines.ts'
import { action, actionFile, header } from '../actions/deploy-support.ts'
import { makeProject } from '../dev/support.ts'
import { runActa } from '../support/processes.ts'

function projectOf(states) {
  const input = "input: z.object({ id: z.int(), way: z.enum(['left', 'right']) })"
  const actions = Object.entries(states).map(([name, state]) =>
    action(name, `${input}, state: { key: 'job-{input.id}', ${state} }`),
  )
  return makeProject({ 'actions/a.ts': `${header}export default [${actions}]` })
}
const draw = (states) => drawStateMachines(readStateMachines(projectOf(states)))

test('draws a machine for each key pattern, and flags what cannot be reached', async () => {
  const dir = projectOf({
    open: "key: 'job-{output.id}', to: 'open'",
    turn: "from: 'open', to: ({ input }) => input.way",
    close: "from: 'opne', to: 'closed'",
    other: "key: 'door-{input.id}', set: { step: 'shut' }",
  })
  const { code, lines } = await runActa(['graph', dir], {})
  expect(code).toBe(0)
  expect(lines.join('\n')).toBe(`## job-{…}

\`\`\`mermaid
stateDiagram-v2
  state "open" as s1
  state "left" as s2
  state "right" as s3
  state "opne (unreachable)" as s4
  state "closed (unreachable)" as s5
  [*] --> s1: open
  s1 --> s2: turn
  s1 --> s3: turn
  s4 --> s5: close
\`\`\`

- Step "opne" cannot be reached.
- Step "closed" cannot be reached.

## door-{…}

\`\`\`mermaid
stateDiagram-v2
  state "shut" as s1
  state "(any step, or none)" as s2
  s2 --> s1: other
\`\`\``)
})

test('a computed step makes the verdict uncertain, if its action can run', () => {
  const from = (step) => draw({ pick: `from: ${step}, to: () => sql\`'x'\``, end: "from: 'x', set: { done: true }" })
  expect(from('null')).toContain('- Step "x" is reached only if the step computed by pick leads there.')
  expect(from("'nowhere'")).toContain('- Step "x" cannot be reached.')
})

test('names stay text', () => {
  const text = draw({ a: `from: ${JSON.stringify('"<b>\n```')}, to: 'direction LR'` })
  expect(text).toContain('state "#34;#60;b#62;#10;#96;#96;#96; (unreachable)" as s1')
  expect(text).toContain('state "direction#32;LR (unreachable)" as s2')
  expect(text.match(/```|<b>/g)).toEqual(['```', '```'])
})

test('a rollback that sets a step is a way to reach it', () => {
  const parts = "state: { key: 'job', from: null, to: 'open' }, rollback: { state: { to: 'withdrawn' } }"
  const [machine] = readStateMachines(makeProject({ 'actions/a.ts': actionFile('open', parts) }))
  expect(machine.moves).toContainEqual({ action: 'rollback of open', from: 'open', to: 'withdrawn' })
  expect(machine.unreached).toEqual([])
})
