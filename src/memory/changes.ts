import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ActaError, invalidInput } from '../base/errors.ts'
import { stringifyJson } from '../base/json.ts'
import type { Database, Principal } from '../db/database.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { checkMetadata, type Memory, memoryChanges, memoryColumns, memorySchema } from './memory.ts'
import { findMemory, noSuchMemory } from './read.ts'
import type { MemoryReads } from './reads.ts'
import { splitDocument } from './split.ts'
import { explainRefusal, writeTimeoutMs } from './store.ts'

export function changeOperations(database: Database, reads: MemoryReads): Operation[] {
  async function change(
    caller: Principal,
    id: string,
    write: RawBuilder<Memory>,
    deletedToo: boolean,
  ): Promise<Memory> {
    const { document_id } = await findMemory(database, caller, id, deletedToo)
    if (document_id) {
      throw invalidInput([{ path: 'id', message: `This is a piece. Change its document, "${document_id}".` }])
    }
    const [memory] = await database.asAgent(caller, write, { timeoutMs: writeTimeoutMs }).catch(explainRefusal)
    if (memory) return memory
    throw new ActaError(
      'forbidden',
      "Only its author changes a memory, while it may write in the memory's project. An owner or an admin may delete and restore it.",
    )
  }
  const update = (id: string, assignments: RawBuilder<unknown>): RawBuilder<Memory> =>
    sql`update acta.memories set ${assignments} from acta.require_flush() where memory_id = ${id} returning ${memoryColumns}`
  const common = {
    tag: 'Memory',
    scopes: ['execute'],
    input: z.object({ id: z.guid() }),
    output: memorySchema,
  } as const
  return [
    operation({
      ...common,
      name: 'edit_memory',
      summary: 'Edit a memory',
      description: 'Fields that are left out stay as they are. The version before is kept.',
      input: memoryChanges.extend(common.input.shape),
      http: { method: 'PUT', path: '/memories/:id', body: '*' },
      async run({ id, ...changes }, caller) {
        checkMetadata(changes)
        const pieces = JSON.stringify(await splitDocument(changes.content ?? '')) ?? null
        const edit = sql<Memory>`select ${memoryColumns} from acta.edit_memory(${id}, ${stringifyJson(changes)}, ${pieces})`
        return change(caller, id, edit, false)
      },
    }),
    operation({
      ...common,
      name: 'forget_memory',
      summary: 'Delete one memory',
      description: 'Searches no longer find it. It can be restored.',
      tool: { effect: 'changes', idempotent: true },
      output: memorySchema.pick({ memory_id: true, deleted_at: true }),
      http: { method: 'DELETE', path: '/memories/:id' },
      async run({ id }, caller) {
        const { memory_id, deleted_at } = await change(
          caller,
          id,
          update(id, sql`deleted_at = coalesce(deleted_at, now())`),
          true,
        )
        return { memory_id, deleted_at }
      },
    }),
    operation({
      ...common,
      name: 'restore_memory',
      summary: 'Bring back a deleted or archived memory',
      http: { method: 'POST', path: '/memories/:id/restore' },
      async run({ id }, caller) {
        const memory = await change(caller, id, update(id, sql`deleted_at = null, archived_at = null`), true)
        reads.noteReads(caller.tenant_id, [id])
        return memory
      },
    }),
    operation({
      ...common,
      name: 'purge_memory',
      summary: 'Erase a memory for good, with its history, pieces and vectors',
      description: "A piece's id erases its whole document.",
      scopes: ['admin'],
      output: memorySchema.pick({ memory_id: true }),
      http: { method: 'POST', path: '/memories/:id/purge' },
      async run({ id }, caller) {
        const purge = sql<{ memory_id: string }>`select memory_id from acta.purge_memory(${id}) memory_id`
        const [purged] = await database.asAgent(caller, purge, { timeoutMs: writeTimeoutMs })
        if (!purged) throw noSuchMemory(id)
        return purged
      },
    }),
  ]
}
