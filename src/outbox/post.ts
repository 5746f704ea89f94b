import type { Dispatcher } from 'undici'
import type { Attempt, Reply } from './message.ts'
import { readReplyBody } from './reply-body.ts'

const mostReplyBytes = 256 * 1024

export interface Answer {
  reply: Reply | null
  /** Null for a 2xx. */
  error: Attempt['error']
  retryAfter?: string
}

function answerOf(reply: Reply, retryAfter: string | undefined): Answer {
  const { status } = reply
  if (status < 300) return { reply, error: null }
  const error =
    status < 400
      ? { code: 'redirect', message: `The destination answered ${status}, and redirects are not followed.` }
      : { code: 'http_error', message: `The destination answered ${status}.` }
  return { reply, error, retryAfter }
}

/** Never rejects. It uses undici's handler interface, since its streams and promises would double a request's cost. */
export function post(dispatcher: Dispatcher, request: Dispatcher.DispatchOptions, timeoutMs: number): Promise<Answer> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = []
    let size = 0
    let status = 0
    let retryAfter: string | undefined
    let running: Dispatcher.DispatchController | undefined
    let givenUp = false
    const end = (answer: Answer): void => {
      clearTimeout(deadline)
      resolve(answer)
    }
    const giveUp = (answer: Answer): void => {
      end(answer)
      givenUp = true
      running?.abort(new Error('Given up.'))
    }
    const deadline = setTimeout(() => {
      giveUp({ reply: null, error: { code: 'timeout', message: `There was no whole answer in ${timeoutMs} ms.` } })
    }, timeoutMs)

    dispatcher.dispatch(request, {
      onRequestStart(controller) {
        running = controller
        if (givenUp) controller.abort(new Error('Given up.'))
      },
      onResponseStart(_, statusCode, headers) {
        status = statusCode
        retryAfter = headers['retry-after']?.toString()
      },
      onResponseData(_, chunk) {
        size += chunk.length
        if (size <= mostReplyBytes) chunks.push(chunk)
        else giveUp(answerOf({ status, body: null, too_large: true }, retryAfter))
      },
      onResponseEnd: () => end(answerOf({ status, body: readReplyBody(Buffer.concat(chunks)) }, retryAfter)),
      onResponseError(_, { code, name }: Error & { code?: string }) {
        // The error's own message names the address, which no key may learn.
        end({ reply: null, error: { code: 'connection_failed', message: `The connection failed: ${code ?? name}.` } })
      },
    })
  })
}
