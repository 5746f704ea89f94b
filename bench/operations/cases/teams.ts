import { call, type Input, type Site } from '../api.ts'
import { type Case, pages } from '../case.ts'
import type { Known } from '../fill.ts'
import { after, created, fresh, largeObject, newProject, newTask, prose } from '../samples.ts'

async function claimed(site: Site): Promise<Input> {
  const { task } = await call<{ task: { task_id: string; attempt: number } }>(site, 'claim_task', {}, 'agent')
  return { id: task.task_id, attempt: task.attempt }
}

const newKey = created('create_key', 'key_id', () => ({ agent_id: 'agent' }))

export function teamCases({ task, project }: Known): Case[] {
  const newMember = async (site: Site): Promise<Input> => ({ ...(await newProject(site)), agent_id: 'agent' })
  return [
    { operation: 'get_me', shows: 'admin' },
    { operation: 'put_agent', input: () => ({ agent_id: `agent-${fresh()}`, role: 'clerk' }), shows: 'clerk' },
    { operation: 'get_agent', input: { agent_id: 'agent' }, shows: 'agent' },
    ...pages('list_agents', 'agent-'),
    { operation: 'list_agents', size: 'query', input: { query: 'clerk' }, shows: 'clerk' },
    { operation: 'list_keys', shows: 'key_id', command: () => ['keys', 'list', '--tenant', 'bench', '--json'] },
    {
      operation: 'create_key',
      input: { agent_id: 'agent' },
      shows: 'key_id',
      command: () => ['keys', 'create', '--tenant', 'bench', '--agent', 'agent', '--json'],
    },
    {
      operation: 'revoke_key',
      input: async (site) => ({ key_id: (await newKey(site)).id }),
      command: ({ key_id }) => ['keys', 'revoke', String(key_id), '--json'],
    },
    { operation: 'create_project', input: () => ({ name: `Project ${fresh()}` }), shows: 'project_id' },
    ...pages('list_projects', 'Project'),
    { operation: 'get_project', input: { id: project }, shows: project },
    { operation: 'put_member', input: newMember, shows: 'member' },
    { operation: 'remove_member', input: after('put_member', newMember) },
    ...pages('list_members', 'agent-', { id: project }),
    { operation: 'create_task', input: () => ({ goal: prose(100), assignee_id: 'agent' }), shows: 'pending' },
    ...pages('list_tasks', 'task_id'),
    { operation: 'get_task', input: { id: task }, shows: task },
    { operation: 'get_task_tree', size: '100 subtasks', input: { id: task }, shows: task },
    { operation: 'list_task_executions', input: { id: task }, shows: 'success' },
    { operation: 'claim_task', who: 'agent', shows: 'in_progress' },
    { operation: 'renew_task', who: 'agent', input: claimed, shows: 'in_progress' },
    { operation: 'complete_task', who: 'agent', input: claimed, shows: 'completed' },
    {
      operation: 'complete_task',
      size: '100 KB',
      who: 'agent',
      input: async (site) => ({ ...(await claimed(site)), result: largeObject() }),
      shows: 'completed',
    },
    {
      operation: 'fail_task',
      who: 'agent',
      input: async (site) => ({ ...(await claimed(site)), reason: 'No funds' }),
      shows: 'failed',
    },
    { operation: 'cancel_task', input: newTask, shows: 'cancelled' },
    { operation: 'pause_task', input: newTask, shows: '"paused":true' },
    { operation: 'resume_task', input: after('pause_task', newTask), shows: '"paused":false' },
    { operation: 'redirect_task', input: async (site) => ({ ...(await newTask(site)), text: 'Stop' }), shows: 'Stop' },
    { operation: 'list_task_messages', input: { id: task } },
  ]
}
