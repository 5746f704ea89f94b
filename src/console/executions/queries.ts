import { type UseQueryResult, useQuery } from '@tanstack/react-query'
import { type components, type operations, unwrap } from '../../client/index.ts'
import { useSession } from '../ui/session.ts'
import { type Pages, usePages } from '../ui/table.tsx'

export type Execution = components['schemas']['Execution']
export type Details = components['schemas']['ExecutionDetails']
export type ExecutionFilters = NonNullable<operations['list_executions']['parameters']['query']>

/** Accepted work has no record in the live stream until it ends, so views also ask this often. */
export const pollMs = 3000

export const isFinal = ({ status }: Pick<Execution, 'status'>): boolean =>
  ['success', 'failed', 'cancelled'].includes(status)

export function useExecutions(filters: ExecutionFilters, refetchInterval: number | false = pollMs): Pages<Execution> {
  const { http } = useSession()
  return usePages(
    ['executions', filters],
    async (cursor, signal) =>
      unwrap(await http.GET('/executions', { params: { query: { ...filters, cursor } }, signal })),
    { refetchInterval },
  )
}

export function useExecution(id: string): UseQueryResult<Execution> {
  const { http } = useSession()
  return useQuery({
    queryKey: ['execution', id],
    queryFn: async ({ signal }) => unwrap(await http.GET('/executions/{id}', { params: { path: { id } }, signal })),
    refetchInterval: ({ state }) => (state.data && !isFinal(state.data) ? 1000 : false),
  })
}

export function useDetails({ execution_id: id, status }: Execution): UseQueryResult<Details> {
  const { http } = useSession()
  return useQuery({
    queryKey: ['execution', id, 'details', status],
    queryFn: async ({ signal }) =>
      unwrap(await http.GET('/executions/{id}/details', { params: { path: { id } }, signal })),
    refetchInterval: ({ state }) => (state.data?.rollback && !isFinal(state.data.rollback) ? 1000 : false),
  })
}
