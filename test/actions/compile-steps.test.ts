// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are the source of actions
import { beforeEach, describe, expect, test } from 'vitest'
import { useProject } from './deploy-support.ts'

const project = useProject(`
  create domain amount as numeric check (value >= 0);
  create table accounts (id integer primary key, balance amount, loop text);
  create table log (id serial, entry text);
  create table children (parent integer references accounts deferrable initially deferred);
  create function sneak() returns boolean language sql as $$ insert into log (entry) values ('sneak') returning true $$;
  create function calm() returns boolean stable language plpgsql as $$ begin return sneak(); end $$;
  create view sneaky as select sneak() as ok;
  create procedure note(entry text) language sql as $$ insert into log (entry) values (entry) $$`)

beforeEach(() => project.query('truncate accounts, log, children; insert into accounts values (1, 10), (2, 20)'))

const byId = 'input: z.object({ id: z.int() })'
const entries = async () => (await project.query('select entry from log order by id')).map(({ entry }) => entry)

describe('steps', () => {
  test('run takes any one statement, and an effect may return nothing', async () => {
    const call = await project.define(`grants: ['insert, select on log'], effect: ({ step }) => {
      step.run(sql\`-- first; really
        insert into log (entry) /* a; /* nested */ b */ values ($x$a;
  b$x$);\`)
      step.run(sql\`insert into log (entry) select 'many' from accounts returning id -- last\`)
      step.run(sql\`with added as (insert into log (entry) values ('cte') returning id) select * from added\`)
      step.run(sql\`select sneak() from accounts\`)
      step.run(sql\`merge into log using (select 1) s on false when not matched then insert (entry) values ('merge')\`)
      step.run(sql\`call note(\${'call'})\`)
      step.run(sql\`do $$ begin perform sneak(); end $$\`)
      step.run(sql\`set local lock_timeout = 100\`)
    }`)
    expect(await call()).toMatchObject({
      refused: null,
      message: null,
      output: null,
      state_key: null,
      state_patch: null,
    })
    expect(await entries()).toEqual(['a;\n  b', 'many', 'many', 'cte', 'sneak', 'sneak', 'merge', 'call', 'sneak'])
  })

  test.each([
    'select id from accounts where id >= ${input.id}',
    '(select id from accounts where id >= ${input.id}) union (select 0 where false)',
    'update accounts set balance = 0 where id >= ${input.id} returning id',
    'with gone as (delete from accounts where id >= ${input.id} returning id) select id from gone',
  ])('one, maybe and many count the rows of: %s', async (statement) => {
    const define = (kind) => project.define(`${byId}, effect: ({ input, step }) => step.${kind}(sql\`${statement}\`)`)
    const [one, maybe, many] = [await define('one'), await define('maybe'), await define('many')]
    const restore = () => project.query('insert into accounts values (1, 10), (2, 20) on conflict do nothing')
    await expect(one({ id: 3 })).rejects.toMatchObject({ code: 'AC001', detail: 'no_row' })
    await expect(one({ id: 1 })).rejects.toMatchObject({ code: 'AC001', detail: 'too_many_rows' })
    await expect(maybe({ id: 1 })).rejects.toMatchObject({ code: 'AC001', detail: 'too_many_rows' })
    expect(await maybe.output({ id: 3 })).toBeNull()
    expect(await many.output({ id: 3 })).toEqual([])
    expect(await one.output({ id: 2 })).toEqual({ id: 2 })
    await restore()
    expect(await maybe.output({ id: 2 })).toEqual({ id: 2 })
    await restore()
    expect((await many.output({ id: 1 })).map(({ id }) => id).sort()).toEqual([1, 2])
  })

  test("one fails with the author's code and message, also without returning", async () => {
    const call = await project.define(`${byId}, effect: ({ input, step }) => {
      step.one(sql\`update accounts set balance = 1 where id = \${input.id}\`,
        { code: 'no_account', message: sql\`format('No account %s, 100%%.', \${input.id})\` })
    }`)
    expect((await call({ id: 1 })).refused).toBeNull()
    await expect(call({ id: 9 })).rejects.toMatchObject({
      code: 'AC001',
      detail: 'no_account',
      message: 'No account 9, 100%.',
    })
  })

  test('a comment in a nested piece ends with that piece', async () => {
    const call = await project.define(`effect: ({ step }) => {
      step.run(sql\`update accounts set \${sql\`balance = 0 -- reset\`} where id = 1\`)
      return step.if(true, () => sql\`select sum(balance) from accounts; -- what is left\`)
    }`)
    expect(await call.output()).toBe(20)
  })

  test('the builder takes placeholders wherever it takes values', async () => {
    const call =
      await project.define(`input: z.object({ id: z.int(), balance: z.number() }), effect: ({ input, db, step }) => {
      step.run(db.insertInto('accounts').values(input).onConflict((on) => on.column('id').doUpdateSet({ ...input })))
      step.run(db.updateTable('accounts').set((eb) => ({ balance: eb('balance', '+', input.balance) })).where('id', '=', input.id))
      const mine = db.selectFrom('accounts').select('balance').where((eb) => eb.and({ id: input.id }))
      return [mine, sql\`exists \${mine}\`, step.many(db.selectFrom('accounts').select('id').orderBy('id').limit(input.id))]
    }`)
    expect(await call.output({ id: 1, balance: 2 })).toEqual([4, true, [{ id: 1 }]])
  })

  test('a function that returns a set counts as many rows', async () => {
    const call = await project.define('effect: ({ step }) => step.one(sql`select generate_series(1, 2) as n`)')
    await expect(call()).rejects.toMatchObject({ detail: 'too_many_rows' })
  })

  test('results nest, spread and feed later statements', async () => {
    const call = await project.define(`${byId}, effect: ({ input, step, db }) => {
      const row = step.one(sql\`select id, loop, balance as into, '{"a": {"b": [5]}}'::jsonb as doc from accounts where id = 1\`)
      const none = step.maybe(db.selectFrom('accounts').selectAll().where('id', '=', 0))
      const rows = step.many(sql\`select id from accounts where balance >= \${row.into} order by id desc\`)
      const picked = step.one(db.selectFrom('accounts').select([input.id.as('given'), 'id']).limit(1).orderBy('id'))
      return {
        deep: { list: [row.id, { b: row.doc.a.b }] }, none: [none, none.id, sql\`\${none} is null\`],
        rows, count: rows.length, first: rows[0].id, spread: { id: 0, ...input, ...picked, given: 'last' },
        total: sql\`select sum((item ->> 'id')::int) from jsonb_array_elements(\${rows}) item\`,
      }
    }`)
    expect(await call.output({ id: 7 })).toEqual({
      deep: { list: [1, { b: [5] }] },
      none: [null, null, true],
      rows: [{ id: 2 }, { id: 1 }],
      count: 2,
      first: 2,
      spread: { id: 1, given: 'last' },
      total: 3,
    })
  })

  test('an output may have more fields than a function has arguments', async () => {
    const wide = Object.fromEntries(Array.from({ length: 130 }, (_, index) => [`f${index}`, index]))
    const call = await project.define(`effect: () => (${JSON.stringify({ wide, list: Object.values(wide) })})`)
    expect(await call.output()).toEqual({ wide, list: Object.values(wide) })
  })

  test('if runs one branch and gives its result', async () => {
    const call = await project.define(`${byId}, effect: ({ input, step }) => {
      let inner
      const result = step.if(sql\`select true from accounts where id = \${input.id}\`,
        () => {
          inner = step.one(sql\`select balance from accounts where id = \${input.id}\`)
          return { size: step.if(sql\`\${inner.balance} > 15\`, () => 'large', () => 'small'), balance: inner.balance }
        },
        () => ({ size: 'new', id: step.one(sql\`insert into accounts values (\${input.id}) returning id\`).id }))
      const only = step.if(sql\`\${input.id} = 1\`, () => step.one(sql\`select 5 as n\`))
      step.if(sql\`\${result.size} = 'new'\`, sql\`insert into log (entry) values ('opened')\`)
      return { result, twice: sql\`\${result.balance} * 2\`, inner, n: only.n }
    }`)
    const opened = { result: { size: 'new', id: 3 }, twice: null, inner: null, n: null }
    const small = { result: { size: 'small', balance: 10 }, twice: 20, inner: { balance: 10 }, n: 5 }
    expect(await call.output({ id: 3 })).toEqual(opened)
    expect(await call.output({ id: 1 })).toEqual(small)
    expect((await call.output({ id: 2 })).result.size).toBe('large')
    expect(await call.output({ id: 4 })).toMatchObject({ twice: null })
    expect(await entries()).toEqual(['opened', 'opened'])
  })

  test('deferred constraints are checked once, at the end of the effect', async () => {
    const call = await project.define(`${byId}, effect: ({ input, step }) => {
      step.run(sql\`insert into children values (\${input.id})\`)
      step.run(sql\`insert into accounts values (5) on conflict do nothing\`)
    }`)
    await call({ id: 5 })
    await expect(call({ id: 6 })).rejects.toMatchObject({ code: '23503', where: expect.stringMatching(/a\d+_action/) })
  })

  test('an output that does not match fails', async () => {
    const call = await project.define(`${byId}, output: z.object({ id: z.int().max(1) }), effect: ({ input }) => input`)
    expect(await call.output({ id: 1 })).toEqual({ id: 1 })
    await expect(call({ id: 2 })).rejects.toMatchObject({ code: 'AC001', detail: 'output_mismatch' })
  })
})

describe('preconditions', () => {
  test.each([
    ['sql`1 < 2`', true],
    ['sql`null::boolean`', false],
    ['sql`(select 1) = 1`', true],
    ['sql`(select true)`', true],
    ['sql`select true from accounts where id = 0;`', false],
    ['sql`select balance > 0 from accounts`', true],
    ['sql`select balance > 10 from accounts order by id desc`', false],
    ['sql`with rich as (select from accounts) select count(*) = 2 from rich`', true],
    ['sql`case when true then false end`', false],
    ["db.selectFrom('accounts').select((eb) => eb('balance', '=', 10).as('ok')).where('id', '=', 1)", true],
    ['input.flag', true],
  ])('%s is %s', async (holds, passes) => {
    const call = await project.define(`input: z.object({ flag: z.boolean() }),
      preconditions: ({ input, db }) => ({ rule: { holds: ${holds}, message: 'No.' } }), effect: () => 'done'`)
    expect(await call({ flag: true })).toMatchObject(
      passes ? { output: 'done' } : { refused: 'rule', message: 'No.', output: null },
    )
  })

  test('they see what was loaded, run in order and stop at the first false one', async () => {
    const call = await project.define(`${byId},
      load: ({ input, query }) => ({
        account: query.maybe(sql\`select balance from accounts where id = \${input.id}\`),
        all: query.many(sql\`select id from accounts\`),
        least: sql\`select max(balance) from accounts\`,
      }),
      preconditions: ({ loaded }) => ({
        exists: { holds: sql\`\${loaded.account} is not null\`, message: sql\`null\` },
        rich: { holds: sql\`\${loaded.account.balance} >= \${loaded.least}\`, message: sql\`\${loaded.account.balance} || ' is low.'\` },
      }),
      effect: ({ loaded, step }) => {
        step.run(sql\`delete from accounts\`, { allRows: true })
        return [loaded.least, loaded.all.length]
      }`)
    expect(await call({ id: 0 })).toMatchObject({
      refused: 'exists',
      message: 'The precondition "exists" does not hold.',
    })
    expect(await call({ id: 1 })).toMatchObject({ refused: 'rich', message: '10 is low.' })
    expect(await call({ id: 2 }, { checkOnly: true })).toMatchObject({ refused: null, output: null })
    expect(await call.output({ id: 2 })).toEqual([20, 2])
  })

  test.each(['sneak()', 'calm()', 'select ok from sneaky'])('they cannot write through %s', async (holds) => {
    const call = await project.define(`grants: { log: ['insert'] },
      preconditions: () => ({ rule: { holds: sql\`${holds}\` } }), effect: () => {}`)
    await expect(call()).rejects.toMatchObject({ code: '25006' })
  })

  test('the effect can write after a read-only block', async () => {
    const call = await project.define(`preconditions: () => ({ rule: { holds: sql\`random() < 2\` } }),
      effect: ({ step }) => step.run(sql\`insert into log (entry) values ('after')\`)`)
    await call()
    expect((await project.stored(call.action)).precondition_sql).toContain('transaction_read_only')
    expect(await entries()).toEqual(['after'])
  })

  test('a refusal inside a read-only block leaves the transaction writable', async () => {
    const call = await project.define('preconditions: () => ({ rule: { holds: sql`random() > 2` } }), effect: () => {}')
    const { action_id } = await project.stored(call.action)
    await project.query(`select acta_actions.dispatch(${action_id}, 'run', '{}', 't', 'a', null, null, null, null, null);
      insert into log (entry) values ('next')`)
    expect(await entries()).toEqual(['next'])
  })

  test('plain reads need no subtransaction', async () => {
    const call = await project.define(
      'preconditions: () => ({ rule: { holds: sql`select count(*) > 0 from accounts` } }), effect: () => {}',
    )
    expect((await project.stored(call.action)).precondition_sql).not.toContain('exception')
  })

  test('locks are taken, but not by a check', async () => {
    const call = await project.define(`${byId},
      locks: ({ input }) => [sql\`select from accounts a where id = \${input.id} for share of a\`], effect: () => {}`)
    const locked = () => project.query("select id from accounts where xmax::text <> '0'")
    await call({ id: 1 }, { checkOnly: true })
    expect(await locked()).toEqual([])
    await call({ id: 1 })
    expect(await locked()).toEqual([{ id: 1 }])
  })
})
