import { call, type Fields, type Site } from './api.ts'

let counter = 0

/** A number that no other call gets. */
export const fresh = (): number => ++counter

export const times = <Item>(count: number, make: () => Item): Item[] => Array.from({ length: count }, make)

/** Words of uneven frequency, different each time. */
export function prose(characters: number): string {
  let text = `Note ${fresh()}`
  while (text.length < characters) text += ` word${Math.floor((((fresh() * 7919) % 10_007) / 10_007) ** 3 * 5000)}`
  return text.slice(0, characters)
}

/** About 100 KB of JSON. */
export const largeObject = (): Fields => ({ lines: times(1000, () => ({ sku: fresh(), text: prose(75) })) })

export const payment = (): Fields => ({ user_id: 1 + (fresh() % 100_000), amount: 1 })
export const decision = (): Fields => ({ type: 'decision', tool: 'pay', reasoning: prose(200), parameters: payment() })
export const schedule = (): Fields => ({ action: 'charge', input: payment(), cron: '0 0 29 2 *' })
export const memory = (): Fields => ({ content: prose(200), visibility: 'team' })
export const batch = (count: number, action: string): Fields[] => times(count, () => ({ action, input: payment() }))

/** Calls an operation, and gives one field of its answer as `id`. */
export const created =
  (operation: string, field: string, input: () => Fields = () => ({})) =>
  async (site: Site): Promise<{ id: string }> => ({ id: (await call(site, operation, input()))[field] as string })

export const newTask = created('create_task', 'task_id', () => ({ goal: prose(100), assignee_id: 'agent' }))
export const newSchedule = created('create_schedule', 'schedule_id', schedule)
export const newMemory = created('store_memory', 'memory_id', memory)
export const newProject = created('create_project', 'project_id', () => ({ name: `Project ${fresh()}` }))
export const newConversation = created('create_conversation', 'conversation_id')
export const newBlob = created('upload_blob', 'blob_id', () => ({ body: Buffer.from(prose(1000)) }))

export async function newSnapshot(site: Site): Promise<Fields> {
  const key = { source: 'crm', record_id: `record-${fresh()}` }
  await call(site, 'put_snapshot', { ...key, data: payment() })
  return key
}

/** Gives one field of a list's first item as `id`. */
export const firstOf =
  (operation: string, field: string, filters: Fields = {}) =>
  async (site: Site): Promise<{ id: unknown }> => ({
    id: (await call<{ items: Fields[] }>(site, operation, { ...filters, limit: 1 })).items[0]?.[field],
  })

/** A new target, to which an operation has already been done. */
export const after =
  (operation: string, make: (site: Site) => Promise<Fields>) =>
  async (site: Site): Promise<Fields> => {
    const input = await make(site)
    await call(site, operation, input)
    return input
  }
