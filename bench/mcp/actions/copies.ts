import { defineAction } from 'acta-server'
import charges from '../../actions/charge.ts'

const charge = charges[0] as (typeof charges)[number]

export default Array.from({ length: Number(process.env.BENCH_ACTIONS) }, (_, index) =>
  defineAction({ ...charge, name: index === 0 ? 'charge' : `charge_${index}` }),
)
