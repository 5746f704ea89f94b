import type { Readable } from 'node:stream'
import { ActaError } from '../base/errors.ts'
import type { StoredBlob } from './blob.ts'

export function requireWithin(mostMib: number, size: number): void {
  if (size <= mostMib * 2 ** 20) return
  throw new ActaError('body_too_large', `The blob is over the limit of ${mostMib} MiB.`)
}

/** Stored as it came, a form would give back its boundaries and headers around the file. */
export function refuseForm(mediaType: string): void {
  if (!/^multipart\/form-data\b/i.test(mediaType)) return
  throw new ActaError(
    'unsupported_media_type',
    "Send the file's bytes as the body, as curl --data-binary does, not a form.",
  )
}

/** Leaves the request open if reading stops early, since a destroyed one can get no answer. */
export async function* receive(upload: Readable, mostMib: number): AsyncGenerator<Buffer> {
  let size = 0
  try {
    for await (const piece of upload.iterator({ destroyOnReturn: false })) {
      size += piece.length
      requireWithin(mostMib, size)
      yield piece
    }
  } catch (error) {
    throw error instanceof ActaError ? error : new ActaError('bad_request', 'The upload was cut short.')
  } finally {
    upload.resume()
  }
}

/** The uploader chose the bytes and the name, so a browser must neither render nor run them. */
export function downloadHeaders({ blob_id, name, size, sha256 }: StoredBlob): Record<string, string> {
  // RFC 8187 allows fewer characters than a URI component does.
  const filename = encodeURIComponent(name ?? blob_id).replace(/['()*]/g, (c) => `%${c.charCodeAt(0).toString(16)}`)
  return {
    'content-length': String(size),
    'content-disposition': `attachment; filename*=UTF-8''${filename}`,
    'x-content-type-options': 'nosniff',
    'content-security-policy': "sandbox; default-src 'none'",
    'cache-control': 'no-store',
    'repr-digest': `sha-256=:${Buffer.from(sha256, 'hex').toString('base64')}:`,
  }
}
