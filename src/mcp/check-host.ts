import type { IncomingMessage } from 'node:http'
import { ActaError } from '../base/errors.ts'

const isLoopback = (host: string): boolean => /^(localhost|\[::1\]|::1|(::ffff:)?127(\.\d+){3})$/.test(host)
const hostOf = (url: string): string => (URL.canParse(url) ? new URL(url).hostname : '')

/**
 * Stops DNS rebinding. A page cannot leave out or forge its Origin on a POST, so that check holds everywhere.
 * With no list, Host is judged only where its right value is known: on a direct connection over loopback.
 */
export function hostRefusal({ headers, socket }: IncomingMessage, allowed: string[]): ActaError | undefined {
  const isAllowed = (url: string): boolean => isLoopback(hostOf(url)) || allowed.includes(hostOf(url))
  const refuse = (header: string): ActaError =>
    new ActaError('forbidden', `This ${header} is not allowed. Add its host name to ACTA_MCP_HOSTS.`)
  if (headers.origin !== undefined && !isAllowed(headers.origin)) return refuse('Origin')
  const isProxied = 'x-forwarded-for' in headers || 'forwarded' in headers
  const knowsHost = allowed.length > 0 || (isLoopback(socket.localAddress ?? '') && !isProxied)
  return knowsHost && !isAllowed(`http://${headers.host ?? ''}`) ? refuse('Host') : undefined
}
