import { text as readText } from 'node:stream/consumers'
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client'
import { z } from 'zod'
import { storable } from '../../base/storable.ts'
import { findBlob, readBlob } from '../../blobs/read.ts'
import type { Storage } from '../../blobs/storage.ts'
import { writeBlob } from '../../blobs/write.ts'
import type { ToolText } from '../../client/tool-result.ts'
import type { Caller } from '../../identity/caller.ts'
import type { ToolSpec } from '../../models/chat.ts'
import { readToolName } from './config.ts'

const pageLength = 8000
const mostBinaryParts = 20
/** Marks the blobs that a model may read, which leaves out whatever else its agent has uploaded. */
const textBlobName = 'tool-result.txt'

const readInput = z.object({ blob_id: z.string(), offset: z.int().min(0).default(0) })

export const readTool: ToolSpec = {
  name: readToolName,
  description: "Read on in a tool's result that was too long to show whole.",
  input_schema: {
    type: 'object',
    properties: { blob_id: { type: 'string' }, offset: { type: 'integer', description: 'In characters.' } },
    required: ['blob_id', 'offset'],
  },
}

/** What is too long or not text becomes a blob of the caller's. */
export async function wordResult(storage: Storage, caller: Caller, result: CallToolResult): Promise<ToolText> {
  const { tenant_id, agent_id } = caller
  let binaryParts = 0
  async function keep(base64: string, claimed = ''): Promise<string> {
    if (++binaryParts > mostBinaryParts) return `[A binary part was dropped: only ${mostBinaryParts} are kept.]`
    const media_type = /^[\w.+-]{1,100}\/[\w.+-]{1,100}/.exec(claimed)?.[0] ?? 'application/octet-stream'
    const blob = await writeBlob(storage, { tenant_id, agent_id, media_type }, [Buffer.from(base64, 'base64')])
    return `[${media_type}, ${blob.size} bytes, kept as blob ${blob.blob_id}. You cannot read it, but can pass on its id.]`
  }
  async function word(part: ContentBlock): Promise<string> {
    if (part.type === 'text') return part.text
    if (part.type === 'resource_link') return `[Link to ${part.name}: ${part.uri}]`
    if (part.type !== 'resource') return keep(part.data, part.mimeType)
    const { resource } = part
    return `${resource.uri}\n${'text' in resource ? resource.text : await keep(resource.blob, resource.mimeType)}`
  }

  const parts: string[] = []
  for (const part of result.content) parts.push(await word(part))
  const structured = result.structuredContent === undefined ? '' : JSON.stringify(result.structuredContent)
  // Servers should repeat it as text, but need not.
  if (structured && !result.content.some(({ type }) => type === 'text')) parts.push(structured)
  const text = storable(parts.join('\n')) || '(The tool gave no content.)'
  const is_error = result.isError === true
  if (text.length <= pageLength) return { text, is_error }
  const about = { tenant_id, agent_id, name: textBlobName, media_type: 'text/plain; charset=utf-8' }
  const { blob_id } = await writeBlob(storage, about, [Buffer.from(text)])
  return { text: page(text, blob_id, 0), is_error }
}

export async function readOn(storage: Storage, { tenant_id, agent_id }: Caller, input: unknown): Promise<ToolText> {
  const { data, error } = readInput.safeParse(input)
  if (error) return { is_error: true, text: z.prettifyError(error) }
  const blob = await findBlob(storage, tenant_id, data.blob_id)
  if (blob?.agent_id !== agent_id || blob.name !== textBlobName) {
    return { is_error: true, text: 'You have no stored text result with that blob_id.' }
  }
  const text = await readText(await readBlob(storage, tenant_id, blob))
  if (data.offset >= text.length) return { is_error: true, text: `It has only ${text.length} characters.` }
  return { is_error: false, text: page(text, blob.blob_id, data.offset) }
}

function page(text: string, blob_id: string, from: number): string {
  const shown = text.slice(from, from + pageLength).replace(/[\uD800-\uDBFF]$/, '')
  const offset = from + shown.length
  const next =
    offset < text.length ? `For more, call ${readToolName} with ${JSON.stringify({ blob_id, offset })}` : 'End'
  return `${storable(shown)}\n[Characters ${from} to ${offset} of ${text.length}. ${next}.]`
}
