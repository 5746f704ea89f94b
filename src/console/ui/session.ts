import { type Context, createContext, use } from 'react'
import { type ActaClient, type components, createClient, unwrap } from '../../client/index.ts'

type Me = components['schemas']['Me']

export interface Session {
  key: string
  me: Me
  client: ActaClient
  http: ActaClient['http']
  /** Whether the key has any one of these scopes. */
  may(...scopes: Me['scopes']): boolean
}

export const SessionContext: Context<Session | undefined> = createContext<Session | undefined>(undefined)

export const useSession = (): Session => use(SessionContext) as Session

export async function openSession(key: string): Promise<Session> {
  if (!/^[!-~]+$/.test(key)) throw new Error('That is not a key. One starts with acta_ and has no spaces.')
  const client = createClient({ url: location.origin, key, retries: 2 })
  const me = unwrap(await client.http.GET('/me'))
  const may: Session['may'] = (...scopes) => me.scopes.some((held) => held === 'admin' || scopes.includes(held))
  return { key, me, client, http: client.http, may }
}
