import { setTimeout as sleep } from 'node:timers/promises'
import type { FaultLog } from '../../base/log.ts'
import { Loop } from '../../base/loop.ts'
import type { Database } from '../../db/database.ts'
import type { Listener } from '../../db/listener.ts'
import { announce } from './announce.ts'

const leastGapMs = 20
const pollMs = 1000
const idlePollMs = 5000

/** Turns the feed into the messages that subscriptions ask for. While there are none, the feed does not wake it. */
export function announcer(database: Database, listener: Listener, faults: FaultLog): Loop {
  let hasSubscriptions = false
  const report = (error: unknown): undefined => {
    faults.report("Could not queue a subscription's messages", error)
  }
  const loop = new Loop(async () => {
    const all = await database.asEngine(database.kysely.selectFrom('acta.subscriptions').selectAll()).catch(report)
    if (!all) return pollMs
    hasSubscriptions = all.length > 0
    if (!hasSubscriptions) return idlePollMs
    const gap = sleep(leastGapMs)
    let moved = false
    for (const subscription of all) if (await announce(database, subscription).catch(report)) moved = true
    await gap
    return moved ? 0 : pollMs
  })
  listener.on('acta_subscriptions', () => loop.wake())
  listener.on('feed_advanced', () => hasSubscriptions && loop.wake())
  return loop
}
