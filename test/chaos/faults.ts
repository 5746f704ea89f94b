import { setTimeout as sleep } from 'node:timers/promises'
import { until } from './until.ts'

/** Faults are dealt from this deck, so that every twelve hold each kind. */
const deck = 'kill kill kill freeze freeze stall stall cut cut cut crash promote'.split(' ')
const mostAtOnce = 3

/** Half are long enough for a lease to run out and its work to be done elsewhere. */
const duration = (random) => (random.chance(0.5) ? random.between(100, 1500) : random.between(5000, 7000))

/** Each does its harm, and resolves when that is mended. */
const onService = {
  async kill(service, random, pause) {
    await service.kill()
    await pause(random.between(0, 1000))
    await service.start()
  },

  freeze: (service, random, pause) => service.freezeDuring(pause(duration(random))),

  /** What was sent meanwhile arrives late, even if its sender has given up. */
  async stall({ proxy }, random, pause) {
    const ms = duration(random)
    const share = random.pick([0.5, 1])
    const stalled = new Map()
    const stall = (link) => {
      if (!stalled.has(link) && stalled.set(link, random.chance(share)).get(link)) link.stall()
    }
    proxy.links.forEach(stall)
    proxy.onSend = (_chunk, link) => stall(link)
    await pause(ms)
    proxy.onSend = () => undefined
    for (const [link, isStalled] of stalled) if (isStalled) link.resume()
  },

  /** A cut just after a transaction was sent loses the answer to its commit. */
  async cut({ proxy }, random, pause) {
    const ms = random.between(200, 1500)
    for (const link of proxy.links) if (random.chance(0.5)) link.cut()
    proxy.onSend = () => (random.chance(0.2) ? random.pick(['before', 'after']) : undefined)
    await pause(ms)
    proxy.onSend = () => undefined
  },
}

const onDatabase = {
  async crash(servers, random, pause) {
    await servers.primary.crash()
    await pause(random.between(0, 1000))
    await servers.restartPrimary()
  },

  /** Replication stalls first, so the primary dies with commits that the standby never gets. */
  async promote(servers, random, pause) {
    for (const link of servers.replication.links) link.stall()
    await pause(duration(random))
    await servers.primary.crash()
    await servers.promoteStandby()
  },
}

export const faultKinds = [...new Set(deck)]

export function planFaults(random, count, services) {
  const cards = []
  return Array.from({ length: count }, () => {
    if (cards.length === 0) cards.push(...deck)
    const kind = random.draw(cards)
    return { kind, target: kind in onDatabase ? 'postgres' : random.pick(services), random: random.fork() }
  })
}

/**
 * Gives each fault an equal share of the calls, and strikes when half of that share is under way, so that none hits an
 * idle system. Faults overlap, but not on one target.
 */
export async function inflict(faults, { targets, progress, callCount, signal, onStrike, onError }) {
  const pause = (ms) => sleep(ms, undefined, { signal })
  const active = new Map()
  const share = callCount / faults.length
  try {
    for (const [index, fault] of faults.entries()) {
      const { kind, target, random } = fault
      await until(() => !active.has(target) && active.size < mostAtOnce, signal)
      progress.allowed = Math.ceil((index + 1) * share)
      await until(() => progress.started >= (index + 0.5) * share, signal)
      onStrike(fault)
      const mended = (onService[kind] ?? onDatabase[kind])(targets[target], random, pause)
      active.set(
        target,
        mended.catch(onError).then(() => active.delete(target)),
      )
    }
    progress.allowed = callCount
  } finally {
    await Promise.all(active.values())
  }
}
