import { call, type Site } from './api.ts'
import * as samples from './samples.ts'

const { batch, fresh, prose, times } = samples

/** What the cases read, and do not use up. */
export type Known = Record<'execution' | 'trace' | 'task' | 'project' | 'conversation' | 'memory' | 'blob', string>

async function repeat(count: number, make: () => Promise<unknown>): Promise<void> {
  let left = count
  await Promise.all(
    times(8, async () => {
      while (left-- > 0) await make()
    }),
  )
}

/** Through the API, with a worker running. */
export async function fill(site: Site): Promise<Known> {
  const submit = (action: string, wait: number) =>
    call(site, 'execute_batch', { items: batch(1000, action), wait }, 'agent')
  for (const action of ['pay_with_state', 'pay']) await repeat(2, () => submit(action, 30))
  await repeat(2, () => submit('pay_with_approval', 0))
  await repeat(5, () => call(site, 'record_events', { items: times(1000, samples.decision) }))
  await repeat(10, () => call(site, 'store_memories', { items: times(300, samples.memory) }))
  await repeat(2000, () => samples.newTask(site))
  await repeat(1000, () => samples.newSchedule(site))
  for (const make of [samples.newProject, samples.newConversation, samples.newSnapshot, samples.newBlob]) {
    await repeat(200, () => make(site))
  }

  const { id: project } = await samples.newProject(site)
  await repeat(200, async () => {
    const agent_id = `agent-${fresh()}`
    await call(site, 'create_key', { agent_id })
    await call(site, 'put_member', { id: project, agent_id })
  })
  const { id: task } = await samples.created('create_task', 'task_id', () => ({
    goal: 'Settle',
    assignee_id: 'admin',
  }))(site)
  await repeat(100, () => call(site, 'create_task', { goal: prose(100), parent_id: task, assignee_id: 'agent' }))
  await call(site, 'execute_batch', { items: batch(100, 'charge'), task_id: task, wait: 30 })
  const { id: conversation } = await samples.newConversation(site)
  await repeat(200, () =>
    call(site, 'add_conversation_message', { id: conversation, role: 'user', content: prose(300) }),
  )
  const { id: memory } = await samples.newMemory(site)
  for (let edit = 0; edit < 20; edit++) await call(site, 'edit_memory', { id: memory, content: prose(200) })
  const input = { user_id: 1, amount: 1 }
  await call(site, 'execute_batch', { items: times(200, () => ({ action: 'pay_with_state', input })), wait: 30 })
  const last = await call(site, 'execute_action', { name: 'pay_with_state', body: input, wait: 30 })
  const { id: blob } = await samples.created('upload_blob', 'blob_id', () => ({ body: Buffer.from(prose(1e6)) }))(site)
  return {
    execution: last.execution_id as string,
    trace: last.trace_id as string,
    task,
    project,
    conversation,
    memory,
    blob,
  }
}
