import { request as httpRequest, type IncomingMessage } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { ModelFailure } from './chat.ts'
import { refusal } from './failures.ts'

export const maxReplyBytes = 4 * 1024 * 1024

/** The body of a successful answer. Follows no redirect, and takes less processor time than `fetch`. */
export async function post(
  url: string,
  headers: Record<string, string>,
  body: string,
  signal: AbortSignal,
): Promise<string> {
  const request = /^https:/i.test(url) ? httpsRequest : httpRequest
  const chunks: Buffer[] = []
  let size = 0
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method: 'POST', headers, signal }, resolve).on('error', reject).end(body)
    })
    for await (const chunk of response as AsyncIterable<Buffer>) {
      size += chunk.length
      if (size > maxReplyBytes) throw new ModelFailure('permanent', "The model's reply is larger than 4 MiB.")
      chunks.push(chunk)
    }
    const text = new TextDecoder().decode(Buffer.concat(chunks))
    if (response.statusCode !== 200) throw refusal(response.statusCode ?? 0, response.headers, text)
    return text
  } catch (error) {
    if (error instanceof ModelFailure) throw error
    const { code = 'no answer' } = error as NodeJS.ErrnoException
    throw new ModelFailure('transient', `The connection to the model's provider failed (${code}).`)
  }
}
