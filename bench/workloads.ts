export const USERS = 100_000
export const OPENING_BALANCE = 1_000_000_000

export interface Charge {
  user_id: number
  amount: number
}

export interface Workload {
  title: string
  /** Names both Acta's action and the peers' SQL function. */
  action: 'charge' | 'charge_with_state'
  /** How many user rows the charges are spread over. */
  users: number
  /** Given for an HTTP workload; the others drain a backlog. */
  connections?: number
}

const table = {
  spread: { title: 'Drain, 100,000 rows', action: 'charge', users: USERS },
  hot: { title: 'Drain, 10 hot rows', action: 'charge', users: 10 },
  state: { title: 'Drain, with state', action: 'charge_with_state', users: USERS },
  http64: { title: 'HTTP, 64 connections', action: 'charge', users: USERS, connections: 64 },
  http1: { title: 'HTTP, 1 connection', action: 'charge', users: USERS, connections: 1 },
} satisfies Record<string, Workload>

export type WorkloadName = keyof typeof table
export const workloads: Record<WorkloadName, Workload> = table
export const workloadNames = Object.keys(table) as WorkloadName[]

/** Every contender gets the same sequence. The prime stride visits each user once before it repeats. */
export function chargeAt(workload: WorkloadName, index: number): Charge {
  return { user_id: ((index * 61_813) % workloads[workload].users) + 1, amount: (index % 7) + 1 }
}

export function firstCharges(workload: WorkloadName, count: number): Charge[] {
  return Array.from({ length: count }, (_, index) => chargeAt(workload, index))
}
