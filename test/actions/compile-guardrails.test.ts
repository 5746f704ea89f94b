// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are the source of actions
import { beforeEach, describe, expect, test } from 'vitest'
import { useProject } from './deploy-support.ts'

const project = useProject(`
  create type mood as enum ('calm', 'cross');
  create table items (id integer primary key, n integer, mood mood default 'calm', tags text[] default '{a,b}',
    key uuid default gen_random_uuid(), at timestamptz default now(), extra jsonb default '"x"');
  create table archive (id integer, n integer);
  create function sneak() returns boolean language sql security definer as 'insert into archive values (1) returning true'`)
beforeEach(() =>
  project.query('truncate items, archive; insert into items (id, n) select i, 0 from generate_series(1, 5) i'),
)

const input = 'input: z.object({ n: z.int().optional() })'
const add = 'effect: ({ input, step }) => step.one(sql`update items set n = n + ${input.n} where id = 1 returning n`)'
const total = async () => (await project.query('select sum(n)::int from items'))[0].sum
const contract = async (call) => (await project.stored(call.action)).contract

describe('approval', () => {
  test('stops before the effect in a run and a check, and not once approved or in a preview', async () => {
    const call = await project.define(`${input}, ${add}, approval: ({ input }) => sql\`\${input.n} > 10\`,
      preconditions: ({ input }) => ({ lucky: sql\`\${input.n} is distinct from 13\` })`)
    const waits = { approval_ms: 86_400_000, output: null }
    expect(await call({ n: 11 })).toMatchObject(waits)
    expect(await call({ n: 11 }, { mode: 'check' })).toMatchObject(waits)
    expect(await call({})).toMatchObject(waits)
    expect(await call({ n: 13 })).toMatchObject({ refused: 'lucky', approval_ms: null })
    expect(await call({ n: 13 }, { mode: 'approved' })).toMatchObject({ refused: 'lucky' })
    expect(await call({ n: 10 })).toMatchObject({ approval_ms: null, output: { n: 10 } })
    expect(await call({ n: 11 }, { mode: 'approved' })).toMatchObject({ approval_ms: null, output: { n: 21 } })
    expect(await call({ n: 11 }, { mode: 'preview' })).toMatchObject({ ...waits, output: { n: 32 } })
    expect((await contract(call)).approval).toBe(true)
  })

  test.each([
    ['true', 5000],
    ['false', null],
    ['() => sql`select id = 3 from items order by id`', 5000],
    ['() => sql`select id = 9 from items`', null],
    ['() => sql`select false from items where id = 9`', 5000],
  ])('approval: %s waits for %s', async (approval, expected) => {
    const call = await project.define(`${input}, ${add}, approvalExpiresMs: 5000, approval: ${approval}`)
    expect((await call({ n: 1 })).approval_ms).toBe(expected)
  })
})

test.each(['approval: () => sql`sneak()`', 'postconditions: () => ({ a: sql`sneak()` })'])(
  '%s cannot write',
  async (part) => {
    const call = await project.define(`${input}, ${add}, ${part}`)
    await expect(call({ n: 1 })).rejects.toThrow('read-only transaction')
  },
)

describe('rollback', () => {
  test('loads afresh, and runs its own parts and none of the forward ones', async () => {
    const call = await project.define(`${input}, ${add}, output: z.object({ n: z.int() }), approval: true,
      load: ({ query }) => ({ item: query.one(sql\`select n from items where id = 1\`) }),
      preconditions: () => ({ never: sql\`false\` }), postconditions: () => ({ never: sql\`false\` }),
      state: { key: 'k', from: null, to: 'added' },
      rollback: {
        preconditions: ({ loaded, output }) => ({ untouched: sql\`\${loaded.item.n} = \${output.n}\` }),
        effect: ({ input, step }) => step.run(sql\`update items set n = n - \${input.n} where id = 1\`),
        state: { from: 'added', to: 'undone', set: ({ output }) => ({ was: output.n }) },
      }`)
    const undo = (n, step) => call({ n: 7 }, { mode: 'rollback', original: { n }, state: { step } })
    expect((await undo(0, 'other')).refused).toBe('state')
    expect((await undo(1, 'added')).refused).toBe('untouched')
    expect((await undo(0, 'added')).state_patch).toEqual({ step: 'undone', was: 0 })
    expect(await total()).toBe(-7)
    expect((await contract(call)).rollback).toBe('sets state')
  })

  test('with no schema, the output has the types that the effect gave it', async () => {
    const call = await project.define(`state: { key: 'k-{output.id}', to: 'made' },
      effect: ({ step }) => ({
        ...step.one(sql\`select * from items where id = 2\`), next: sql\`1 + 1\`, all: step.many(sql\`select id from items\`),
      }),
      rollback: ({ output: o, step }) => step.one(sql\`
        delete from items where id = \${o.id} and id = \${o.next} and mood = \${o.mood} and key = \${o.key}
          and at = \${o.at} and extra = \${o.extra} and 'a' in \${o.tags} and \${o.tags[1]} = 'b' and \${o.all.length} = 5
        returning id\`)`)
    const undone = await call({}, { mode: 'rollback', original: await call.output() })
    expect(undone).toMatchObject({ output: { id: 2 }, state_patch: null, state_key: null })
    expect((await contract(call)).rollback).toBe('restores state')
  })

  test('an action without one says so', async () => {
    const call = await project.define(`${input}, ${add}`)
    await expect(call({ n: 1 }, { mode: 'rollback' })).rejects.toMatchObject({ code: 'AC001', detail: 'no_rollback' })
    expect(Object.keys(await contract(call)).join()).not.toMatch(/approval|rollback/)
  })
})

test('a preview counts the rows of each step taken', async () => {
  const call = await project.define(`load: ({ query }) => ({ all: query.many(sql\`select id from items\`) }),
    state: { key: 'k', set: ({ output }) => output },
    effect: ({ step }) => {
      step.run(sql\`update items set n = 1 where id < 4\`)
      step.run(sql\`insert into archive select id from items where id < 3 returning id\`)
      step.if(sql\`false\`, () => step.run(sql\`select 1\`), () => step.run(sql\`select from items\`))
      step.run(sql\`set local lock_timeout = 100\`)
      step.run(sql\`insert into archive select id from items where id < 5\`)
      step.maybe(sql\`select from items where id = 9\`)
      step.one(sql\`delete from items where id = 5\`)
      return { rows: step.many(sql\`select id from items\`), sum: sql\`1 + 1\` }
    }`)
  expect((await call({}, { mode: 'preview' })).step_rows).toEqual([3, 2, 5, 0, 4, 0, 1, 4])
  await project.query('insert into items values (5)')
  expect((await call()).step_rows).toBeNull()
})

test('a false postcondition undoes the effect', async () => {
  const call = await project.define(`${input}, ${add}, postconditions: ({ output }) => ({
    small: { holds: sql\`select sum(n) < 10 from items\`, message: sql\`format('"%s" is too much.', \${output.n})\` } })`)
  await call({ n: 9 })
  const error = await call({ n: 1 }).catch((error) => error)
  expect([error.code, JSON.parse(error.detail)]).toEqual([
    'AC004',
    { code: 'postcondition_failed', message: '"10" is too much.', postcondition: 'small' },
  ])
  expect(await total()).toBe(9)
})

describe('maxRows', () => {
  const update = 'update items set n = 1 where id <= ${input.n}'
  const upsert = 'insert into items (id) select generate_series(1, ${input.n}) on conflict (id) do update set n = 1'
  test.each([
    ['run', update],
    ['run', upsert],
    ['many', `${upsert} returning id`],
    ['one', `with unread as (${upsert}) select 1 as one`],
    ['run', `with u as (${upsert} returning id, n) insert into archive select * from u`],
    ['run', `${update} returning id`],
    ['many', 'delete from items where id <= ${input.n} returning id'],
    ['run', 'merge into items i using generate_series(1, ${input.n}) g on i.id = g when matched then update set n = 1'],
    ['one', `with unread as (${update}) select 1 as one`],
    ['run', `with "é" as (select 'é'), m (a, b) as (${update} returning id, n) insert into archive select * from m`],
    ['run', `with a as (delete from items where id = 1 returning *) ${update} and id > (select id from a)`],
  ])('caps step.%s of %s', async (kind, statement) => {
    const call = await project.define(
      `${input}, maxRows: 2, effect: ({ input, step }) => { step.${kind}(sql\`${statement}\`) }`,
    )
    await expect(call({ n: 3 })).rejects.toMatchObject({
      code: 'AC001',
      detail: 'too_many_rows',
      message: "A statement (effect, step 1) touched 3 rows, and the action's maxRows is 2.",
    })
    expect(await total()).toBe(0)
    expect((await call({ n: 2 })).refused).toBeNull()
  })

  test('is 1,000 by default, also with allRows and in a rollback, and leaves inserts alone', async () => {
    const call = await project.define(`
      effect: ({ step }) => step.run(sql\`insert into archive select generate_series(1, 1001)\`),
      rollback: ({ step }) => step.run(sql\`delete from archive\`, { allRows: true })`)
    await call()
    await expect(call({}, { mode: 'rollback' })).rejects.toThrow('(rollback.effect, step 1) touched 1001 rows')
  })
})
