export const accountCount = 1000
export const openingBalance = 150
const busyAccounts = 10
const streams = 24

/** The transfers, and how a client sends each. A call's `ref` is its index, and also its idempotency key. */
export function planCalls(random, count) {
  const account = () => random.between(1, random.chance(0.2) ? busyAccounts : accountCount)
  return Array.from({ length: count }, (_, ref) => {
    const payer = account()
    let payee = account()
    while (payee === payer) payee = account()
    const { action, ...extra } = pickAction(random)
    return {
      action,
      input: { ref, payer, payee, amount: random.between(1, 80), ...extra },
      waits: random.chance(0.7),
      sentTwiceAtOnce: random.chance(0.03),
      repeatedAfterwards: random.chance(0.05),
    }
  })
}

function pickAction(random) {
  if (random.chance(0.005)) return { action: 'transfer-slowly', pause_ms: random.between(20, 300) }
  if (random.chance(0.4)) return { action: 'transfer-in-order', stream: random.between(1, streams) }
  return { action: 'transfer' }
}
