import type { Database } from '../../db/database.ts'
import { type Operation, operation } from '../../identity/operation.ts'
import { readStats } from './read-stats.ts'
import { statsQuery, statsSchema } from './schema.ts'

export function statsOperations(database: Database): Operation[] {
  return [
    operation({
      name: 'get_stats',
      tag: 'Statistics',
      summary: 'Count outcomes and latencies, by action and by kind',
      scopes: ['read'],
      input: statsQuery,
      output: statsSchema,
      http: { method: 'GET', path: '/stats' },
      run: (query, caller) => readStats(database, caller.tenant_id, query),
    }),
  ]
}
