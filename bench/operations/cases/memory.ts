import type { Input, Site } from '../api.ts'
import { type Case, pages } from '../case.ts'
import type { Known } from '../fill.ts'
import {
  after,
  largeObject,
  memory,
  newConversation,
  newMemory,
  newProject,
  newSnapshot,
  payment,
  prose,
  times,
} from '../samples.ts'

type Make = (site: Site) => Promise<Input>

const withMore =
  (make: Make, more: () => Input): Make =>
  async (site) => ({ ...(await make(site)), ...more() })

export function memoryCases(known: Known): Case[] {
  const project = { id: known.project }
  const conversation = { id: known.conversation }
  const sizes = [
    { size: undefined, data: payment, characters: 200 },
    { size: '100 KB', data: largeObject, characters: 100_000 },
  ]
  return [
    { operation: 'get_memory', input: { id: known.memory }, shows: known.memory },
    ...pages('list_memories', 'word'),
    { operation: 'list_memory_versions', input: { id: known.memory }, shows: 'replaced_at' },
    { operation: 'search_memories', input: () => ({ query: prose(50) }), shows: 'word' },
    { operation: 'edit_memory', input: withMore(newMemory, memory), shows: '"version":2' },
    { operation: 'forget_memory', input: newMemory, shows: 'deleted_at' },
    { operation: 'restore_memory', input: after('forget_memory', newMemory), shows: '"deleted_at":null' },
    { operation: 'purge_memory', input: after('forget_memory', newMemory) },
    { operation: 'get_forgetting', input: project },
    { operation: 'set_forgetting', input: withMore(newProject, () => ({ unread_days: 90 })), shows: '90' },
    { operation: 'get_compaction', input: project },
    { operation: 'set_compaction', input: withMore(newProject, () => ({ model: null })) },
    ...pages('list_conversations', 'conversation_id'),
    { operation: 'create_conversation', shows: 'conversation_id' },
    { operation: 'get_conversation', input: conversation, shows: known.conversation },
    { operation: 'delete_conversation', input: newConversation },
    ...pages('list_conversation_messages', 'word', conversation),
    ...pages('list_snapshots', 'crm'),
    { operation: 'get_snapshot', input: newSnapshot, shows: 'amount' },
    { operation: 'delete_snapshot', input: newSnapshot },
    { operation: 'restore_snapshot', input: after('delete_snapshot', newSnapshot), shows: 'amount' },
    ...sizes.flatMap(({ size, data, characters }): Case[] => [
      {
        operation: 'put_context',
        size,
        input: withMore(newConversation, () => ({ body: data(), 'if-match': '"1"' })),
        shows: '"version":2',
      },
      { operation: 'put_snapshot', size, input: withMore(newSnapshot, () => ({ data: data() })), shows: '"version":2' },
      {
        operation: 'add_conversation_message',
        size,
        input: withMore(newConversation, () => ({ role: 'user', content: prose(characters) })),
      },
      { operation: 'store_memory', size, input: () => ({ content: prose(characters) }), shows: '"created":true' },
    ]),
    ...[2, 200].map((count) => ({
      operation: 'store_memories',
      size: `${count} memories`,
      input: () => ({ items: times(count, memory) }),
      shows: '"created":true',
    })),
  ]
}
