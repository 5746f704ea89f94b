import { defineAction, sql } from 'acta-server'
import { charge } from '../../actions/charge.ts'

const effect = charge.effect as NonNullable<typeof charge.effect>

const heavyCharge = defineAction({
  ...charge,
  name: 'heavy_charge',
  effect: (context) => {
    context.step.run(sql`select count(*) from generate_series(1, 20000)`)
    return effect(context)
  },
})

export default [charge, heavyCharge]
