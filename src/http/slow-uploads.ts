import type { IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import type { FastifyInstance } from 'fastify'

const leastBytesPerPeriod = 2 ** 20
/** With the usual timeout of a minute, well within the hour after which an unfinished blob is swept. */
const mostPeriods = 50

type Refuse = (error: NodeJS.ErrnoException, socket: Duplex) => void

/**
 * Lets these routes' requests pass the server's `requestTimeout`, one period at a time, while their bytes keep coming.
 * Node has one timeout for all routes, but leaves the refusal to the listener of `clientError`.
 */
export function allowSlowUploads(uploads: FastifyInstance): void {
  const { server } = uploads
  const receiving = new WeakMap<Socket, IncomingMessage>()
  // After the key is checked, so that no stranger can hold a connection open.
  uploads.addHook('preHandler', ({ raw, socket }, reply, done) => {
    receiving.set(socket, raw)
    reply.raw.once('close', () => receiving.get(socket) === raw && receiving.delete(socket))
    done()
  })

  const refuse = server.listeners('clientError')[0] as Refuse
  server.off('clientError', refuse).on('clientError', (error: NodeJS.ErrnoException, socket: Socket) => {
    const upload = receiving.get(socket)
    if (!upload || upload.complete || error.code !== 'ERR_HTTP_REQUEST_TIMEOUT') return refuse(error, socket)
    const extend = (periods: number, readBefore: number): void => {
      if (upload.complete || socket.destroyed) return
      const { bytesRead } = socket
      const keepsUp = receiving.get(socket) === upload && bytesRead - readBefore >= leastBytesPerPeriod
      if (keepsUp && periods < mostPeriods) setTimeout(extend, server.requestTimeout, periods + 1, bytesRead).unref()
      else refuse(error, socket)
    }
    extend(1, 0)
  })
}
