import { expect, test } from 'vitest'
import { useProject } from './deploy-support.ts'

const project = useProject('create table tickets (id uuid primary key default gen_random_uuid())')

test('from is the first precondition, and names the present and the wanted step', async () => {
  const call = await project.define(`preconditions: () => ({ other: { holds: sql\`true\`, message: 'No.' } }),
    state: { key: 'k', from: ['a', "b's"], to: 'c' }`)
  const wanted = `and must be at step "a" or "b's".`
  expect(await call({}, { state: { step: "b's" } })).toMatchObject({ refused: null, state_patch: { step: 'c' } })
  expect(await call({}, { state: { step: 'c' } })).toMatchObject({
    refused: 'state',
    message: `The state is at step "c", ${wanted}`,
  })
  expect((await call({})).message).toBe(`The state does not exist, ${wanted}`)
  expect((await call({}, { state: {} })).message).toBe(`The state has no step, ${wanted}`)
  expect((await project.stored(call.action)).contract.preconditions).toEqual([
    { name: 'state', message: null },
    { name: 'other', message: 'No.' },
  ])
})

test('from null means that the state must not exist', async () => {
  const call = await project.define("state: { key: 'k', from: null, to: 'new' }")
  expect((await call()).refused).toBeNull()
  expect((await call({}, { state: {} })).message).toBe('The state has no step, and must not exist yet.')
})

test('set alone reads the state, whose fields keep their JSON type', async () => {
  const call = await project.define(`state: { key: 'k', set: ({ state }) => ({
    count: sql\`coalesce(\${state.data.count}::int, 0) + 1\`, before: state.data.count, seen: state.version, deep: state.data.a.b }) }`)
  expect((await call()).state_patch).toEqual({ count: 1, before: null, seen: 0, deep: null })
  const { state_patch } = await call({}, { state: { count: 4, a: { b: [1] } }, version: 9 })
  expect(state_patch).toEqual({ count: 5, before: 4, seen: 9, deep: [1] })
})

test('to may be SQL, and the state sees the very output that is returned', async () => {
  const call = await project.define(`effect: () => ({ token: sql\`gen_random_uuid()\`, score: sql\`7\` }),
    state: { key: 'k', to: ({ output }) => sql\`case when \${output.score} > 5 then 'high' end\`, set: ({ output }) => output }`)
  const { output, state_patch } = await call()
  expect(state_patch).toEqual({ ...output, step: 'high' })
})

test('to cannot be NULL, and set must be an object', async () => {
  await expect((await project.define("state: { key: 'k', to: () => sql`null` }"))()).rejects.toThrow(
    'state.to gave NULL',
  )
  await expect((await project.define("state: { key: 'k', set: () => sql`1` }"))()).rejects.toThrow(
    'did not give an object',
  )
})

test('a state that is only read has no patch', async () => {
  const call = await project.define("readOnly: true, effect: ({ state }) => state.data, state: { key: 'k' }")
  expect(await call({}, { state: { a: 1 } })).toMatchObject({ output: { a: 1 }, state_patch: null })
})

test('a key from the output is rendered by the function, and gives no order key', async () => {
  const call = await project.define(`input: z.object({ n: z.int() }),
    effect: ({ step }) => ({ ...step.one(sql\`insert into tickets default values returning id\`) }),
    state: { key: '{caller.agent_id}/{input.n}/{output.id}', to: 'open' }`)
  const { output, state_key } = await call({ n: 3 })
  expect(state_key).toBe(`agent-1/3/${output.id}`)
  expect((await project.stored(call.action)).contract.order_key).toBeNull()
})

test('the contract and the defaults are stored', async () => {
  const call = await project.define(`input: z.object({ to: z.object({ id: z.uuid() }), note: z.string().optional() }),
    idempotency: ['to.id', 'note'], state: { key: 't-{input.to.id}', from: 'a', to: 'b' }`)
  const key = ['t-', { source: 'input', path: ['to', 'id'], lowercase: true }]
  expect(await project.stored(call.action)).toMatchObject({
    contract: {
      state: { key, from: ['a'], to: 'b' },
      order_key: key,
      idempotency: [{ path: ['to', 'id'], lowercase: true }, { path: ['note'] }],
    },
    read_only: false,
    timeout_ms: 30_000,
    max_attempts: 3,
    backoff_ms: 200,
  })
})
