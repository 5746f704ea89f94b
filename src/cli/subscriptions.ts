import { type Command, Option } from 'commander'
import { listSubscriptions, subscribableStatuses, subscribe, unsubscribe } from '../record/subscriptions/store.ts'
import { withDatabase } from './connect.ts'
import { printRows } from './print.ts'

interface SubscribeOptions {
  tenant?: string
  action?: string[]
  status?: string[]
  json?: boolean
}

export function addSubscriptionCommands(destinations: Command): void {
  destinations
    .command('subscribe')
    .description('send a destination outcomes and requests for approval, from now on')
    .argument('<name>', 'the destination')
    .option('--tenant <name>', "only this tenant's")
    .option('--action <name...>', "only these actions'")
    .addOption(new Option('--status <status...>', 'only these').choices(subscribableStatuses))
    .option('--json', 'print JSON')
    .action(async (destination: string, { tenant, action, status, json }: SubscribeOptions) => {
      const id = await withDatabase((database) =>
        subscribe(database, { destination, tenant, actions: action, statuses: status }),
      )
      console.log(json ? JSON.stringify({ subscription_id: id }) : `${destination} has subscription ${id}.`)
    })
  destinations
    .command('subscriptions')
    .description('list the subscriptions')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => printRows(await withDatabase(listSubscriptions), json))
  destinations
    .command('unsubscribe')
    .description('end a subscription; the messages that it has queued are still sent')
    .argument('<id>', "the subscription's id")
    .action(async (id: string) => {
      await withDatabase((database) => unsubscribe(database, id))
      console.log(`Ended subscription ${id}.`)
    })
}
