import { defineAction, sql, z } from 'acta-server'

const input = z.object({ ref: z.int32(), payer: z.int32(), payee: z.int32(), amount: z.int32() })

const checked = {
  load: ({ input, query }) => ({
    payer: query.one(sql`select balance from accounts where id = ${input.payer}`),
    payee: query.one(sql`select balance from accounts where id = ${input.payee}`),
  }),
  preconditions: ({ input, loaded }) => ({
    covered: { holds: sql`${loaded.payer.balance} >= ${input.amount}`, message: 'The balance is too low.' },
  }),
}

function move({ input, execution, step }, payerBefore, payeeBefore) {
  const payer = step.one(sql`
    update accounts set balance = ${payerBefore} - ${input.amount} where id = ${input.payer} returning balance`)
  step.run(sql`update accounts set balance = ${payeeBefore} + ${input.amount} where id = ${input.payee}`)
  step.run(sql`
    insert into ledger (execution_id, ref, payer, payee, amount)
    values (${execution.id}, ${input.ref}, ${input.payer}, ${input.payee}, ${input.amount})`)
  return { balance: payer.balance }
}

// None takes a lock, so only the engine's isolation keeps them right.
export default [
  defineAction({
    ...checked,
    name: 'transfer',
    description: 'Write back the balances that were read. A lost update makes or destroys money.',
    input,
    effect: (context) => move(context, context.loaded.payer.balance, context.loaded.payee.balance),
  }),
  defineAction({
    ...checked,
    name: 'transfer-slowly',
    description: 'Check the balance, pause, then subtract. A stale check overdraws the account.',
    input: input.extend({ pause_ms: z.int32() }),
    effect: (context) => {
      context.step.run(sql`select pg_sleep(${context.input.pause_ms} / 1000.0)`)
      return move(context, sql`balance`, sql`balance`)
    },
  }),
  defineAction({
    ...checked,
    name: 'transfer-in-order',
    description: "Transfer in a stream's order, and add to the payer's state, for which the streams race.",
    input: input.extend({ stream: z.int32() }),
    orderKey: 'stream-{input.stream}',
    effect: (context) => move(context, sql`balance`, sql`balance`),
    state: {
      key: 'payer-{input.payer}',
      to: 'paying',
      set: ({ input, state }) => ({ paid: sql`coalesce(${state.data.paid}::integer, 0) + ${input.amount}` }),
    },
  }),
]
