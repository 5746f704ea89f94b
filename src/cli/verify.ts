import { Command } from 'commander'
import { counted } from '../base/counted.ts'
import { requireTenant } from '../identity/tenants.ts'
import { chainFaults, verifyStates } from '../states/verify.ts'
import { withDatabase } from './connect.ts'

export function verifyCommand(): Command {
  return new Command('verify')
    .option('--tenant <name>', "only this tenant's states")
    .action(({ tenant }: { tenant?: string }) =>
      withDatabase(async (database) => {
        if (tenant !== undefined) await requireTenant(database, tenant)
        let checked = 0
        let broken = 0
        for await (const { tenant_id, state_key, faults } of verifyStates(database, tenant)) {
          checked++
          if (faults.length > 0) broken++
          for (const { fault, version, versions } of faults) {
            const place = `version ${version}${versions > 1 ? ` and ${versions - 1} later` : ''}`
            console.log(`Tenant ${tenant_id}, state ${JSON.stringify(state_key)}, ${place}: ${chainFaults[fault]}.`)
          }
        }
        console.log(`Checked ${counted(checked, 'state')}: ${broken} broken.`)
        if (broken > 0) process.exitCode = 1
      }),
    )
}
