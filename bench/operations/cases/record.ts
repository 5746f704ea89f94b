import { type Case, pages } from '../case.ts'
import type { Known } from '../fill.ts'
import { decision, firstOf, largeObject, newBlob, prose, times } from '../samples.ts'

export function recordCases({ trace, blob }: Known): Case[] {
  const megabyte = Buffer.from(prose(1e6))
  return [
    { operation: 'get_health' },
    { operation: 'get_readiness' },
    {
      operation: 'export_records',
      size: '2,000 executions',
      input: { kind: 'execution', action: 'pay_with_state' },
      shows: 'amount',
      command: () => ['export', '--tenant', 'bench', '--kind', 'execution', '--action', 'pay_with_state'],
    },
    { operation: 'get_trace', input: { trace_id: trace }, shows: 'outcome' },
    { operation: 'get_stats', shows: 'charge' },
    { operation: 'get_stats', size: 'series', input: { interval: 'hour' }, shows: 'starts_at' },
    ...pages('list_events', 'decision', { type: 'decision' }),
    { operation: 'list_events', size: 'rare parameter', input: { parameters: '{"user_id":-1}' } },
    { operation: 'get_event', input: firstOf('list_events', 'event_id'), shows: 'event_id' },
    { operation: 'record_event', input: decision, shows: 'event_id' },
    { operation: 'record_event', size: '100 KB', input: () => ({ ...decision(), result: largeObject() }) },
    ...[2, 1000].map((count) => ({
      operation: 'record_events',
      size: `${count} events`,
      input: () => ({ items: times(count, decision) }),
    })),
    ...pages('list_blobs', 'blob_id'),
    { operation: 'upload_blob', input: { body: megabyte.subarray(0, 1000) }, shows: '"size":1000,' },
    { operation: 'upload_blob', size: '1 MB', input: { body: megabyte }, shows: '"size":1000000,' },
    { operation: 'get_blob', input: { id: blob }, shows: blob },
    { operation: 'download_blob', input: newBlob, shows: 'word' },
    { operation: 'download_blob', size: '1 MB', input: { id: blob }, shows: 'word' },
    { operation: 'delete_blob', input: newBlob },
  ]
}
