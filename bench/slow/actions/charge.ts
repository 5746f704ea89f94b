import { defineAction, sql, z } from 'acta-server'
import { charge } from '../../actions/charge.ts'

const effect = charge.effect as NonNullable<typeof charge.effect>

const chargeAfter = defineAction({
  ...charge,
  input: z.object({ user_id: z.int32(), amount: z.int32().positive(), seconds: z.int32() }),
  effect: (context) => {
    context.step.run(sql`select pg_sleep(${context.input.seconds}) where ${context.input.seconds} > 0`)
    return effect(context)
  },
})

export default [chargeAfter, { ...chargeAfter, name: 'charge_slowly' }]
