import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query'
import { RefusedError } from '../../client/index.ts'
import { saveKey } from './key-store.ts'

function signOutIfRevoked(error: Error): void {
  if (error instanceof RefusedError && error.status === 401) saveKey(null)
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: signOutIfRevoked }),
  mutationCache: new MutationCache({ onError: signOutIfRevoked }),
  // The client retries what is safe to. The server can be on this machine, so being offline means nothing.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
})
