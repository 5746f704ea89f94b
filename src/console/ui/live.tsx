import { useThrottledCallback } from '@mantine/hooks'
import { createParser } from 'eventsource-parser'
import { createContext, type ReactNode, use, useEffect, useEffectEvent, useState } from 'react'
import { parseJson } from '../../client/index.ts'
import { saveKey } from '../shell/key-store.ts'
import { type Session, useSession } from './session.ts'

/** An execution or an event, as `/events/stream` sends it. */
export interface LiveRecord {
  type: string
  execution_id?: string | null
  task_id?: string | null
  trace_id?: string
  state_key?: string | null
  action?: string | null
}

/** Gets nothing when the stream opens, since records may have passed before that. */
type Listener = (record?: LiveRecord) => void

const Listeners = createContext(new Set<Listener>())
const restMs = 1000

/** Reading only tells views to refresh, so a stream that breaks starts again from now. */
async function follow({ http }: Session, listeners: Set<Listener>, signal: AbortSignal): Promise<void> {
  const tell: Listener = (record) => {
    for (const listener of listeners) listener(record)
  }
  while (!signal.aborted) {
    try {
      const { data, response } = await http.GET('/events/stream', { parseAs: 'stream', signal })
      if (response.status === 401) return saveKey(null)
      if (response.status === 403) return
      tell()
      const parser = createParser({ onEvent: (event) => event.data && tell(parseJson(event.data) as LiveRecord) })
      await data
        ?.pipeThrough(new TextDecoderStream())
        .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }))
    } catch {
      // The views' own queries say that the server is away.
    }
    await new Promise((resolve) => setTimeout(resolve, restMs))
  }
}

export function LiveProvider({ children }: { children: ReactNode }): ReactNode {
  const session = useSession()
  const [listeners] = useState(() => new Set<Listener>())
  useEffect(() => {
    let stop = new AbortController()
    // A browser opens six connections to a host, so hidden tabs must hold none.
    function restart(): void {
      stop.abort()
      stop = new AbortController()
      if (!document.hidden) void follow(session, listeners, stop.signal)
    }
    restart()
    document.addEventListener('visibilitychange', restart)
    return () => {
      document.removeEventListener('visibilitychange', restart)
      stop.abort()
    }
  }, [session, listeners])
  return <Listeners value={listeners}>{children}</Listeners>
}

/** Calls `refresh`, at most once a second, after records that matter. Accepted work has no record until it ends. */
export function useLive(refresh: () => unknown, matters: (record: LiveRecord) => boolean = () => true): void {
  const listeners = use(Listeners)
  const throttled = useThrottledCallback(refresh, restMs)
  const hear = useEffectEvent<Listener>((record) => {
    if (!record || matters(record)) throttled()
  })
  useEffect(() => {
    const listener: Listener = (record) => hear(record)
    listeners.add(listener)
    return () => void listeners.delete(listener)
  }, [listeners])
}
