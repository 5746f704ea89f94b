import type { Readable } from 'node:stream'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { pageOf, pageSize, text } from '../base/fields.ts'
import type { FaultLog } from '../base/log.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import { downloadSchema, type Operation, operation } from '../identity/operation.ts'
import { blobKinds, blobSchema, type StoredBlob } from './blob.ts'
import { findBlob, listBlobs, readBlob } from './read.ts'
import { deleteBlob } from './remove.ts'
import type { Storage } from './storage.ts'
import { downloadHeaders, receive, refuseForm, requireWithin } from './transfer.ts'
import { writeBlob } from './write.ts'

const anyBytes = 'application/octet-stream'

/** An archive holds every agent's records, unmasked. */
function maySee(caller: Caller, { kind, agent_id }: StoredBlob): boolean {
  return kind === 'archive' ? hasScope(caller, 'admin') : hasScope(caller, 'read') || agent_id === caller.agent_id
}

export function blobOperations(storage: Storage, mostMib: number, faults: FaultLog): Operation[] {
  async function find(caller: Caller, id: string): Promise<StoredBlob> {
    const blob = await findBlob(storage, caller.tenant_id, id)
    if (blob && maySee(caller, blob)) return blob
    throw new ActaError('not_found', `There is no blob "${id}" that this key may see.`)
  }
  const common = {
    tag: 'Blobs',
    scopes: ['execute', 'read'],
    input: z.object({ id: text }),
    output: blobSchema,
  } as const
  return [
    operation({
      ...common,
      name: 'upload_blob',
      summary: 'Upload a blob',
      description: `The body is its bytes, up to ${mostMib} MiB.`,
      scopes: ['execute'],
      input: z.object({
        name: text.max(255).optional(),
        sha256: z
          .string()
          .regex(/^[0-9a-fA-F]{64}$/)
          .optional()
          .describe('Bytes with another hash are refused.'),
        media_type: text.max(255).default(anyBytes),
        size: z.int().min(0).optional(),
      }),
      http: {
        method: 'POST',
        path: '/blobs',
        upload: true,
        headers: { media_type: 'content-type', size: 'content-length' },
        statuses: { 201: 'It is stored.' },
        answer: (body) => ({ status: 201, body, location: `/blobs/${body.blob_id}` }),
      },
      run({ name, sha256, media_type, size = 0 }, { tenant_id, agent_id }, upload) {
        refuseForm(media_type)
        requireWithin(mostMib, size)
        return writeBlob(
          storage,
          { tenant_id, agent_id, name, sha256, media_type },
          receive(upload as Readable, mostMib),
        )
      },
    }),
    operation({
      ...common,
      name: 'list_blobs',
      summary: 'List blobs, newest first',
      description: "Without the read scope, a key sees only its own agent's. Archives need the admin scope.",
      input: z.object({ kind: z.enum(blobKinds).default('upload'), limit: pageSize, cursor: z.guid().optional() }),
      output: pageOf(blobSchema),
      http: { method: 'GET', path: '/blobs' },
      run(filter, caller) {
        if (filter.kind === 'archive' && !hasScope(caller, 'admin')) {
          throw new ActaError('forbidden', 'It takes the admin scope to list archives.')
        }
        const agent_id = hasScope(caller, 'read') ? undefined : caller.agent_id
        return listBlobs(storage, caller.tenant_id, { ...filter, agent_id })
      },
    }),
    operation({
      ...common,
      name: 'get_blob',
      summary: "Read a blob's name, size and hash",
      http: { method: 'GET', path: '/blobs/:id' },
      run: ({ id }, caller) => find(caller, id),
    }),
    operation({
      ...common,
      name: 'download_blob',
      summary: "Download a blob's bytes",
      description: 'If they do not match its hash, the connection is cut before the last of them.',
      output: downloadSchema,
      http: { method: 'GET', path: '/blobs/:id/content', download: anyBytes },
      async run({ id }, caller) {
        const blob = await find(caller, id)
        const stream = await readBlob(storage, caller.tenant_id, blob)
        stream.on('error', (error) => faults.report('A download failed', error))
        return { stream, headers: downloadHeaders(blob) }
      },
    }),
    operation({
      ...common,
      name: 'delete_blob',
      summary: 'Delete a blob',
      description: 'Answers with the blob as it was.',
      scopes: ['execute'],
      http: { method: 'DELETE', path: '/blobs/:id' },
      async run({ id }, caller) {
        const blob = await find(caller, id)
        if (blob.kind === 'archive') throw new ActaError('forbidden', 'No key may delete an archive.')
        if (blob.agent_id !== caller.agent_id && !hasScope(caller, 'admin')) {
          throw new ActaError('forbidden', "It takes the admin scope to delete another agent's blob.")
        }
        await deleteBlob(storage, caller.tenant_id, id)
        return blob
      },
    }),
  ]
}
